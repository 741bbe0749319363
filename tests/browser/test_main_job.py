"""A statement goes in, a bookkeeper corrects an explained row, and an admin manages who may see it."""

from datetime import date

from playwright.sync_api import expect

from ml.simulator.exports import bank_csv
from ml.simulator.simulate import simulate
from tests.browser.pages import serious_faults


def test_from_upload_to_an_explained_correction(page_of, tmp_path):
    simulation = simulate(
        customers=1, months=2, seed=5, end=date(2026, 12, 31), industry="Cafe", bank="CommBank", simple=True
    )
    account = simulation.businesses[0].accounts[0]
    (tmp_path / "trading.csv").write_bytes(bank_csv(simulation.rows, account))
    (tmp_path / "broken.csv").write_text("Date,Amount,Description\n13/03/2026,-1.00,FEE\n14/03/2026,ten,RENT\n")

    page = page_of("bookkeeper")
    page.get_by_role("link", name="New customer").click()
    page.get_by_label("Legal name").fill("Lyrebird Espresso Pty Ltd")
    page.get_by_label("ABN").fill("51 824 753 556")
    page.get_by_label("Industry").fill("cafe")
    page.get_by_role("button", name="Save customer").click()
    customer_url = page.url
    page.get_by_role("link", name="Upload statements").click()
    page.locator("[name=files]").set_input_files([tmp_path / "broken.csv", tmp_path / "trading.csv"])
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("alert")).to_contain_text("Line 3")
    page.get_by_role("link", name="Open it").click()
    page.get_by_label("Bank", exact=True).fill("CommBank")
    page.get_by_label("Account number").fill(account.number)
    assert not serious_faults(page)
    page.get_by_role("button", name="Import").click()
    expect(page.locator(".figure").first).to_have_text(str(len(simulation.rows.filter(account=account.number))))

    page.get_by_role("link", name="See the transactions").click()
    page.get_by_label("Category", exact=True).first.select_option(label="Wages")
    page.wait_for_url("**/*category=WAGES*")
    assert not serious_faults(page)
    page.locator("td.description a").first.click()
    expect(page.get_by_text("simulated").first).to_be_visible()
    page.evaluate("window.samePage = true")
    review = page.locator("#review-panel")
    review.get_by_label("Category", exact=True).select_option(label="Suppliers")
    review.locator("[name=note]").first.fill("A subcontractor, not an employee")
    review.get_by_role("button", name="Save").click()
    expect(review.locator(".history")).to_contain_text("bookkeeper")
    expect(review.locator(".history")).to_contain_text("A subcontractor, not an employee")
    assert page.evaluate("window.samePage")
    assert not serious_faults(page)

    admin = page_of("admin")
    admin.goto("/users/new/")
    admin.get_by_label("Username").fill("robin")
    admin.get_by_role("button", name="Add user").click()
    newcomer = page_of("robin", admin.locator(".secret").inner_text(), is_temporary=True)
    assert newcomer.goto(customer_url).status == 404
    admin.goto(customer_url)
    admin.get_by_role("link", name="Assign").click()
    admin.get_by_label("robin").check()
    admin.get_by_role("button", name="Assign").click()
    expect(admin.get_by_text("The assignment is saved.")).to_be_visible()
    assert newcomer.goto(customer_url).status == 200
