"""An admin exports and erases a customer on the running site, and an auditor checks the trail."""

from zipfile import ZipFile

from playwright.sync_api import expect

from tests.browser.pages import serious_faults
from tests.factories import statement_file

NAME = "Numbat Kiln Works"


def files_naming(site, word):
    files = (path for path in (site.folder / "data").rglob("*") if path.is_file() and "broker" not in path.parts)
    return [path.name for path in files if word in path.read_bytes().lower()]


def test_a_customer_is_exported_then_erased_and_the_trail_still_verifies(site, page_of):
    customer = site.import_file(statement_file([("2026-03-02", "120.00", "TRANSFER FROM YARROWGLEN")]), name=NAME)
    assert files_naming(site, b"yarrowglen")
    page = page_of("admin")
    page.goto(f"/customers/{customer}/")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export all data").click()
    assert b"YARROWGLEN" in ZipFile(download.value.path()).read("tables/ledger_transaction.csv")

    page.get_by_role("link", name="Erase…").click()
    page.get_by_label("Type the customer's name").fill(NAME)
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("The customer was erased on")).to_be_visible()
    assert files_naming(site, b"numbat") == files_naming(site, b"yarrowglen") == []

    page = page_of("auditor")
    page.goto(f"/audit/?subject=customer:{customer}")
    expect(page.get_by_role("link", name="Customer erased")).to_be_visible()
    page.get_by_role("button", name="Check the trail").click()
    expect(page.get_by_text("The trail is whole.")).to_be_visible()
    assert serious_faults(page) == []


def test_a_finished_job_leads_on_to_a_page_that_is_slower_than_its_polling(site, page_of):
    customer = site.import_file(statement_file([("2026-03-02", "80.00", "TRANSFER FROM TALLOW")]), name="Quoll Tiles")
    page = page_of("admin")
    page.goto(f"/customers/{customer}/erase/")
    page.get_by_label("Type the customer's name").fill("Quoll Tiles")
    loads = []

    def load_slowly(route):
        loads.append(route)
        page.wait_for_timeout(4000)
        route.continue_()

    page.get_by_role("button", name="Erase for good").click()
    page.wait_for_url("**/erasures/*/")
    page.route(page.url, load_slowly)
    expect(page.get_by_text("The customer was erased on")).to_be_visible()
    assert len(loads) <= 1
