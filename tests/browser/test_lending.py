from playwright.sync_api import expect

from tests.browser.pages import serious_faults
from tests.lending.cases.bakery import application


def decide(page, verdict):
    page.get_by_role("link", name="Decide").click()
    page.get_by_label(verdict, exact=True).check()
    page.get_by_role("button", name="Record decision").click()
    expect(page.get_by_text("The case as it was frozen")).to_be_visible()


def relabel_payer(page, words, category):
    row = page.get_by_role("row").filter(has_text=words).first
    row.get_by_role("combobox").select_option(label=category)
    row.get_by_role("button", name="All 52").click()


def test_from_application_to_decline_appeal_correction_and_approval(page_of):
    page = page_of("analyst")
    token = next(cookie["value"] for cookie in page.context.cookies() if cookie["name"] == "csrftoken")
    document = application(ApplicationId="JOURNEY", BusinessName="Journey Bakery", LoanAmount=40_000, TermMonths=24)
    headers = {"X-CSRFToken": token, "Content-Type": "application/json"}
    case = f"/cases/{page.request.post('/api/v1/cases/', data=document, headers=headers).json()['id']}/"
    page.goto(case)
    expect(page.locator(".chart canvas").first).to_be_visible()
    assert not serious_faults(page)

    # The analyst takes a customer called Harbour Capital for a lender.
    page.goto(f"{case}rows/?figure=gross_credits&page=2")
    relabel_payer(page, "HARBOUR", "Funding")
    expect(page.get_by_role("row").filter(has_text="HARBOUR").first).to_contain_text("set by a person")
    page.get_by_role("link", name="Overview").click()
    expect(page.locator(".verdict-word")).to_contain_text("Decline")
    decide(page, "Decline")
    page.get_by_role("link", name="Decline letter").click()
    expect(page.get_by_text("too little room for repayments")).to_be_visible()

    page.get_by_role("link", name="Lodge an appeal").click()
    page.get_by_label("What the applicant says is wrong").fill("Harbour Capital buys our bread.")
    page.get_by_role("button", name="Lodge appeal").click()
    expect(page.get_by_text("another analyst must decide")).to_be_visible()

    page = page_of("analyst2")
    page.goto(f"{case}appeal/")
    page.get_by_text("Evidence", exact=True).nth(1).click()
    expect(page.locator("details[open] .card").first).to_be_visible()
    relabel_payer(page, "HARBOUR", "Income: invoice")
    expect(page.locator("#then-and-now .total")).to_contain_text("DeclineApprove")
    assert not serious_faults(page)
    decide(page, "Approve")
    expect(page.get_by_text("does not pass without analyst2's own changes: labels")).to_be_visible()

    waiting, page = page.url, page_of("admin")
    page.goto(waiting)
    assert not serious_faults(page)
    page.get_by_role("button", name="Agree").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Approved")
    page.get_by_role("button", name="Replay").click()
    expect(page.get_by_text("Replayed to the cent.")).to_be_visible()
