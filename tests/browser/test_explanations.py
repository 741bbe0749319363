"""From a doubtful row to the label behind it, and on to the dashboard."""

from playwright.sync_api import expect

from tests.browser.pages import serious_faults
from tests.factories import statement_file

ROWS = [
    ("2026-03-04", "-310.00", "VISA PURCHASE ZORBLAT HOLDINGS 4411"),
    ("2026-03-11", "-295.50", "VISA PURCHASE ZORBLAT HOLDINGS 5120"),
]


def test_an_analyst_fixes_the_label_behind_an_answer_tries_a_change_and_follows_a_plot_to_its_rows(site, page_of):
    customer = site.import_file(statement_file(ROWS), name="Evidence Florist Pty Ltd")
    with site.api() as api:
        first, second = (row["id"] for row in api.get("transactions/", params={"customer": customer}).json()["results"])
        api.post(f"transactions/{first}/labels/", json={"category": "TAX"}).raise_for_status()
    page = page_of("analyst")
    verdict = page.locator(".why-verdict")

    page.goto(f"/transactions/{second}/")
    expect(verdict).to_contain_text("Tax")
    expect(page.locator(".why-causes")).to_contain_text("1 of this customer's transactions")
    page.get_by_role("button", name="Check or fix").click()
    page.get_by_label("The right category").select_option("GAMBLING")
    assert not serious_faults(page)
    page.get_by_role("button", name="Change 1 label").click()
    expect(verdict).to_contain_text("Gambling")

    page.get_by_role("link", name="What if").click()
    page.get_by_label("Description").fill("ATM WITHDRAWAL")
    expect(verdict).to_contain_text("Cash withdrawal")
    page.get_by_label("Amount").fill("lots")
    expect(page.locator("#what-if")).to_contain_text("Enter an amount")
    page.get_by_role("link", name="Try it").first.click()
    expect(page.locator("#what-if")).to_contain_text("Instead of Gambling")

    page.goto(f"/evidence/?customer={customer}")
    expect(page.get_by_text("With only 1 judgement")).to_be_visible()
    assert not serious_faults(page)
    balance = page.get_by_role("img", name="Labels and predictions in each category")
    expect(balance.locator("canvas")).to_be_visible()
    point = balance.evaluate("plot => echarts.getInstanceByDom(plot).convertToPixel('grid', [0, 0.5])")
    balance.click(position={"x": point[0] - 5, "y": point[1]})
    expect(page.get_by_role("row", name="Wrong")).to_contain_text("ZORBLAT HOLDINGS 4411")
