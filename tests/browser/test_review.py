"""The review queue, by keyboard alone."""

from playwright.sync_api import expect

from tests.browser.pages import log_in, serious_faults
from tests.factories import statement_file
from tests.transactions.review.rows import weekly

PAYEES = {"Quorvex": "-90000.00", "Zelphin": "-900.00", "Marrowgate": "-9.00"}
# Which category the model guesses for an unknown payee is its own affair, so the journey starts from a fixed guess.
SAME_GUESS = """
import sys
from transactions.ledger.models import Transaction
guess = dict(predicted="SUPPLIERS", category="SUPPLIERS", confidence=0.5, auto_accepted=False)
Transaction.objects.filter(customer=sys.argv[1]).update(**guess)
"""


def test_a_bookkeeper_reviews_undoes_and_survives_a_conflict_and_an_expired_login(site, page_of):
    rows = [row for name, amount in PAYEES.items() for row in weekly(4, amount, f"Direct Debit 402117 {name} 88213")]
    customer = site.import_file(statement_file(sorted(rows)), name="Keyboard Joinery Pty Ltd")
    site.python(SAME_GUESS, customer)
    page = page_of("bookkeeper")
    page.goto(f"/review/?customer={customer}")
    press, current, outcome = page.keyboard.press, page.locator(".group[aria-current]"), page.locator("#outcome")

    def stored(payee):
        with site.api() as api:
            found = api.get("transactions/", params={"customer": customer, "q": payee}).json()["results"]
        return sorted((row["source"], row["category"], row["id"]) for row in found)

    expect(current).to_contain_text("Quorvex")
    press("ArrowDown")
    expect(current).to_contain_text("Zelphin")
    press("ArrowUp")
    press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Undo")
    press("Escape")

    # Take one row out, and give the others a category by typing.
    press("Space")
    expect(current.get_by_role("checkbox")).to_have_count(4)
    press("ArrowDown")
    press("Space")
    page.keyboard.type("ren")
    expect(page.get_by_role("option", selected=True)).to_contain_text("Rent")
    assert not serious_faults(page)
    press("Enter")
    expect(outcome).to_contain_text("Set 3 rows to Rent")
    expect(outcome).to_contain_text("moved")
    # Teaching also gives the other payees the model's own guess again, in place of the fixed one.
    moved = [row for row in stored("Direct Debit") if row[0] == "model" and row[1] != "SUPPLIERS"]
    expect(outcome).to_contain_text(f"{len(moved)} other row")
    assert [row[:2] for row in stored("Quorvex")] == [("model", "RENT")] + [("person", "RENT")] * 3
    expect(current.locator(".group-guess")).to_contain_text("Rent")
    expect(current).to_contain_text("Quorvex")
    expect(current).to_be_focused()

    press("Control+z")
    expect(outcome).to_contain_text("Undid: Set 3 rows")
    expect(outcome).to_contain_text("moved")
    expect(current).to_contain_text("Quorvex")
    assert {source for source, *_ in stored("Quorvex")} == {"model"}

    # A colleague gets to a row first.
    site.python(SAME_GUESS, customer)
    page.reload()
    with site.api("analyst") as api:
        api.post(f"transactions/{stored('Quorvex')[0][2]}/labels/", json={"category": "TAX"}).raise_for_status()
    press("Enter")
    expect(page.locator("#notices")).to_contain_text("analyst set this row to")
    expect(current).to_contain_text("3 rows")
    assert [source for source, *_ in stored("Quorvex")] == ["model", "model", "model", "person"]

    # The login expires, and nothing typed is lost.
    page.goto(f"/review/?customer={customer}&ids={stored('Zelphin')[0][2]}")
    page.context.clear_cookies(name="sessionid")
    press("+")
    page.keyboard.type("Casual staff")
    press("Enter")
    page.keyboard.type("wag")
    press("Enter")
    expect(page.locator("#notices")).to_contain_text("Your login has expired")
    expect(page.get_by_role("combobox")).to_have_value("wag")
    expect(current.get_by_label("Note")).to_have_value("Casual staff")
    log_in(page.context.new_page(), "bookkeeper")
    press("Enter")
    expect(outcome).to_contain_text("Set 4 rows to Wages")

    page.goto(f"/transactions/{stored('Zelphin')[0][2]}/")
    expect(page.locator(".history")).to_contain_text("Casual staff")
    page.locator("#id_category").select_option("SERVICES")
    page.locator("#id_note").fill("It is the cleaner")
    page.locator("#save-label").press("Enter")
    expect(page.locator(".history li").first).to_contain_text("It is the cleaner")
