from playwright.sync_api import expect

from tests.browser.pages import serious_faults
from tests.lending.cases.bakery import application

PRODUCTS = {"Flex": ("50,000", "18", "22"), "Term": ("500,000", "36", "12")}


def add_product(page, name):
    page.get_by_role("button", name="Add a product").click()
    row, (most, longest, rate) = page.locator("#products .policy-row").last, PRODUCTS[name]
    typed = {"Name": name, "Least amount": "5,000", "Most amount": most, "Fewest months": "6", "Most months": longest}
    for label, value in (typed | dict.fromkeys(("Grade A", "Grade B", "Grade C"), rate)).items():
        row.get_by_label(label).fill(value)


def test_a_policy_with_two_products_is_written_tried_and_saved_and_open_cases_follow(page_of):
    analyst = page_of("analyst")
    token = next(cookie["value"] for cookie in analyst.context.cookies() if cookie["name"] == "csrftoken")
    document = application(ApplicationId="POLICY", BusinessName="Policy Bakery", LoanAmount=20_000, TermMonths=27)
    headers = {"X-CSRFToken": token, "Content-Type": "application/json"}
    number = analyst.request.post("/api/v1/cases/", data=document, headers=headers).json()["id"]
    analyst.goto(f"/cases/{number}/")
    expect(analyst.locator(".verdict-word")).to_contain_text("Approve", timeout=60_000)

    page = page_of("admin")
    page.goto("/cases/policy/edit/")
    for name in PRODUCTS:
        add_product(page, name)
    page.get_by_label("What it reads").select_option(label="Term in months")
    page.get_by_label("Comparison").select_option(label="is")
    page.get_by_label("Value to compare with").fill("27")
    page.get_by_role("button", name="Add this rule").click()
    expect(page.locator("#policy-preview")).to_contain_text("“Decline when term_months = 27” applies", timeout=30_000)
    page.get_by_role("button", name="Try on past cases").click()
    expect(page.locator("#policy-draft").get_by_role("row").filter(has_text="Policy Bakery")).to_contain_text(
        "Decline", timeout=30_000
    )
    assert not serious_faults(page)
    page.get_by_label("Why it is changing").fill("Two products.")
    page.get_by_role("button", name="Put in force").click()
    expect(page.get_by_role("row").filter(has_text="Flex")).to_contain_text("50,000")

    analyst.reload()
    expect(analyst.locator(".verdict-word")).to_contain_text("Decline")
    analyst.get_by_role("link", name="See the best offer").click()
    expect(analyst.get_by_text("20,000 over 24 months at 12%")).to_be_visible()
    assert not serious_faults(analyst)
    analyst.get_by_role("button", name="Change the request to this").click()
    expect(analyst.locator(".verdict-word")).to_contain_text("Approve")
