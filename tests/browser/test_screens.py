"""Screens act once, keep what was typed, and say what they did."""

import re

from playwright.sync_api import expect

from tests.browser.pages import serious_faults
from tests.factories import statement_file
from tests.lending.cases.bakery import application
from tests.transactions.review.rows import weekly

PHONE = {"width": 390, "height": 800}
NEW_INCIDENT = """
from casemanager.governance.models import Incident
print(Incident.objects.create(key="typing", is_sample=False, title="Wording", url="/").get_absolute_url())
"""
OPEN_SPOT_CHECKS = """
import sys
from transactions.ledger.models import Transaction
from transactions.review.models import SpotCheck
for row in Transaction.objects.filter(customer=sys.argv[1]).order_by("pk")[:6]:
    SpotCheck.objects.create(transaction=row, accepted=row.category, model_version_id=row.model_version_id)
"""
INKED_SHARE = """canvas => {
    const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
    return pixels.filter((value, place) => place % 4 === 3 && value === 255).length / (pixels.length / 4);
}"""


def with_payees(site, name):
    """A new customer who pays three strangers."""
    payees = {"Quorvex": "-90000.00", "Zelphin": "-900.00", "Marrowgate": "-9.00"}
    rows = [row for payee, amount in payees.items() for row in weekly(4, amount, f"Direct Debit 402117 {payee} 88213")]
    return site.import_file(statement_file(sorted(rows)), name=name)


def labelled(site, customer):
    rows = site.read("transactions/", customer=customer, status="person")["results"]
    return sorted(row["category"] for row in rows)


def test_the_queue_takes_letters_as_typing_undoes_the_latest_and_owns_up_to_a_failure(site, page_of):
    customer, page = with_payees(site, "Typist Pty Ltd"), page_of("bookkeeper")
    page.goto(f"/review/?customer={customer}")
    outcome = page.locator("#outcome")
    for typed in ("Wages", "Utilities"):
        page.keyboard.type(typed.lower())
        page.keyboard.press("Enter")
        expect(outcome).to_contain_text(re.compile(f"4 rows (to|as) {typed}.*moved", re.DOTALL))
    assert labelled(site, customer) == ["UTILITIES"] * 4 + ["WAGES"] * 4

    page.context.set_offline(True)
    page.keyboard.type("rent")
    page.keyboard.press("Enter")
    expect(outcome).to_have_text("Not saved.")
    page.context.set_offline(False)

    page.goto(f"/transactions/edit/?customer={customer}&status=pending&change=confirm&from=queue")
    page.locator("form[method=post].card .btn-primary").click()
    accepted = page.locator(".live-message strong").inner_text()
    assert "Utilities" not in accepted
    page.reload()
    page.locator(".queue-undo").click()
    expect(outcome).to_contain_text(f"Undid: {accepted}")
    assert labelled(site, customer) == ["UTILITIES"] * 4 + ["WAGES"] * 4


def test_spot_checks_update_their_figure_at_once(site, page_of):
    site.python(OPEN_SPOT_CHECKS, with_payees(site, "Spot Pty Ltd"))
    page = page_of("bookkeeper")
    page.goto("/review/spot-checks/")
    for checked in (1, 2):
        page.keyboard.press("Enter")
        expect(page.locator(".queue-measured")).to_contain_text(f"of {checked} accepted rows")


def test_one_form_keeps_what_was_typed_into_another(site, page_of):
    customer, page = with_payees(site, "Tagger Pty Ltd"), page_of("bookkeeper")
    page.goto(f"/transactions/{site.read('transactions/', customer=customer)['results'][0]['id']}/")
    page.locator("#id_category").select_option("GAMBLING")
    page.locator("#id_note").fill("Not sure yet")
    page.get_by_label("Add a tag").fill("shed")
    page.keyboard.press("Enter")
    expect(page.locator(".tag-chip")).to_contain_text("shed")
    expect(page.locator("#id_category")).to_have_value("GAMBLING")
    expect(page.locator("#id_note")).to_have_value("Not sure yet")
    expect(page.get_by_label("Add a tag")).to_have_value("")

    page = page_of("admin")
    page.goto(site.python(NEW_INCIDENT).strip())
    page.locator("[name=resolution]").fill("The bank changed its wording.")
    page.locator("[name=owner]").select_option(label="admin")
    page.get_by_role("button", name="Assign").click()
    expect(page.get_by_role("status").first).to_contain_text("is saved")
    expect(page.locator("[name=resolution]")).to_have_value("The bank changed its wording.")


def test_a_double_click_acts_once_and_an_uploads_report_outlasts_back_and_fits_a_phone(site, page_of):
    page = page_of("bookkeeper")
    page.goto("/customers/new/")
    page.locator("[name=name]").fill("Twice Pty Ltd")
    page.get_by_role("button", name="Save customer").dblclick()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Twice Pty Ltd")
    [customer] = site.read("customers/", q="Twice Pty")["results"]

    page.set_viewport_size(PHONE)
    page.goto(f"/statements/upload/?customer={customer['id']}")
    files = [statement_file(weekly(3, amount, "Direct Debit 402117 Quorvex Holdings 88213")) for amount in ("-1", "-2")]
    page.locator("[name=files]").set_input_files(
        [{"name": f"{n}.csv", "mimeType": "text/csv", "buffer": file.read()} for n, file in enumerate(files)]
    )
    page.get_by_role("button", name="Upload").click()
    page.get_by_role("link", name="0.csv").click()
    preview, button = page.locator("#preview"), page.get_by_role("button", name="Import")
    assert button.bounding_box()["y"] > preview.bounding_box()["y"]
    page.go_back()
    page.reload()
    expect(page.get_by_role("link", name="1.csv")).to_be_visible()

    page.goto(f"/transactions/?customer={with_payees(site, 'Phone Pty Ltd')}")
    cells = [cell.bounding_box() for cell in page.locator("table.stacks tbody tr").first.locator("td:visible").all()]
    assert len(cells) > 5
    assert max(cell["x"] + cell["width"] for cell in cells) <= PHONE["width"]
    brand, bell = page.locator(".navbar-brand").bounding_box(), page.locator(".inbox").bounding_box()
    assert brand["x"] + brand["width"] <= bell["x"]


def test_a_label_on_a_case_shows_what_followed_and_decide_never_ignores_its_button(page_of):
    page = page_of("analyst")
    token = next(cookie["value"] for cookie in page.context.cookies() if cookie["name"] == "csrftoken")
    document = application(ApplicationId="FOLLOW", BusinessName="Followed Bakery", LoanAmount=90_000, TermMonths=24)
    headers = {"X-CSRFToken": token, "Content-Type": "application/json"}
    case = f"/cases/{page.request.post('/api/v1/cases/', data=document, headers=headers).json()['id']}/"
    page.goto(case)
    expect(page.locator(".chart canvas").first).to_be_visible()
    page.goto(f"{case}rows/?figure=true_revenue&q=harbour")
    listed, said = page.locator("#case-tab .card-header"), page.locator(".live-message")
    expect(listed).to_contain_text("52 rows")
    row = page.get_by_role("row").filter(has_text="HARBOUR").first
    row.get_by_role("combobox").select_option(label="Funding")
    row.get_by_role("button", name="Save").click()
    expect(said).to_contain_text("51 other rows moved")
    expect(listed).to_contain_text("0 rows")
    assert not serious_faults(page)
    said.get_by_role("button", name="Only this row").click()
    expect(said).to_contain_text("51 other rows moved back")
    expect(listed).to_contain_text("51 rows")

    page.goto(f"{case}timeline/")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#case-tab")).to_contain_text("Undone")

    page.goto(f"{case}decide/")
    page.get_by_label("Approve", exact=True).check()
    page.locator("[name=term_months]").fill("")
    page.get_by_label("Decline", exact=True).check()
    page.locator("[name=reason]").fill("The applicant has withdrawn its guarantor.")
    page.get_by_role("button", name="Record decision").click()
    expect(page).to_have_url(re.compile("/cases/decisions/"))


def test_a_confusion_matrix_is_drawn_in_full_as_a_dark_page_goes_to_print(page_of):
    page = page_of("analyst")
    page.emulate_media(color_scheme="dark")
    page.goto("/evidence/?sample=true")
    canvas = page.locator(".chart canvas").first
    expect(canvas).to_be_visible()
    # The browser takes its picture as soon as this event has been handled, without waiting for another frame.
    printed = f"""() => {{
        dispatchEvent(new Event("beforeprint"));
        return ({INKED_SHARE})(document.querySelector(".chart canvas"));
    }}"""
    at_once = page.evaluate(printed)
    expect(page.locator("html")).to_have_attribute("data-bs-theme", "light")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert at_once == canvas.evaluate(INKED_SHARE) > 0.01
