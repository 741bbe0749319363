from playwright.sync_api import expect

from tests.browser.pages import serious_faults


def test_an_admin_imports_a_register_and_an_analyst_checks_a_customer_against_it(page_of):
    analyst, admin = page_of("analyst"), page_of("admin")
    analyst.goto("/customers/new/")
    analyst.get_by_label("Legal name").fill("Talmora Plumbing Pty Ltd")
    analyst.get_by_label("ABN").fill("83 914 571 673")
    analyst.get_by_label("ABN").press("Enter")
    expect(analyst.get_by_text("No checks yet")).to_be_visible()

    admin.goto("/enrichment/registers/new/")
    admin.get_by_label("Name").fill("Licensed plumbers")
    content = b"Licence Number,Licensee Name,ABN\n0012,TALMORA PLUMBING PTY LTD,83914571673\n"
    admin.get_by_label("File").set_input_files({"name": "list.csv", "mimeType": "text/csv", "buffer": content})
    admin.get_by_role("button", name="Import").click()
    expect(admin.get_by_text("Imported 1 name")).to_be_visible()

    analyst.reload()
    analyst.get_by_role("button", name="Run checks").click()
    expect(analyst.get_by_text("licence 0012, matched by ABN")).to_be_visible()

    admin.goto("/enrichment/registers/")
    assert not serious_faults(admin)
    admin.get_by_role("link", name="Remove Licensed plumbers").click()
    admin.get_by_role("button", name="Remove").click()
    expect(admin.get_by_role("heading", name="Imported registers")).to_be_visible()
