from playwright.sync_api import expect

from tests.browser.pages import serious_faults
from tests.factories import statement_file
from tests.labelling import ODD_PAYEE

INDUSTRY, TAUGHT = "Kite making", "GAMBLING"


def test_corrections_become_a_model_that_goes_live_and_is_rolled_back(site, page_of):
    api = site.api("analyst")

    def new_customers_rows(number):
        rows = [(f"2026-0{month}-15", f"-8{month}.{number}0", ODD_PAYEE) for month in (3, 4, 5)]
        customer = site.import_file(statement_file(rows), name=f"Kites {number} Pty Ltd", industry=INDUSTRY)
        return api.get("transactions/", params={"customer": customer}).json()["results"]

    def correct(rows):
        for row in rows:
            api.post(f"transactions/{row['id']}/labels/", json={"category": TAUGHT}).raise_for_status()

    for number in range(3):
        correct(new_customers_rows(number))
    unseen = new_customers_rows(3)
    assert TAUGHT not in {row["category"] for row in unseen}

    analyst = page_of("analyst")
    analyst.goto("/models/datasets/")
    analyst.get_by_role("link", name="Freeze a dataset").click()
    analyst.get_by_label("Only this industry").fill(INDUSTRY)
    analyst.get_by_label("imported datasets").uncheck()
    analyst.get_by_role("button", name="Freeze").click()
    expect(analyst.get_by_text("9, from 9 judgements")).to_be_visible()
    correct(unseen)

    analyst.get_by_role("link", name="Train on it").click()
    analyst.get_by_role("button", name="Train").click()
    expect(analyst.get_by_text("An admin can make it live.")).to_be_visible()
    candidate = analyst.url
    analyst.get_by_role("link", name="See the comparison").click()
    expect(analyst.get_by_role("region", name="Fixed").get_by_text("Kites 3 Pty Ltd")).to_have_count(3)
    assert not serious_faults(analyst)

    admin = page_of("admin")
    admin.goto(candidate)
    admin.get_by_label("Override").check()
    admin.get_by_label("Reason").fill("It knows the kite makers' payee.")
    assert not serious_faults(admin)
    admin.get_by_role("button", name="Make live").click()
    expect(admin.get_by_role("button", name="Roll back")).to_be_visible()
    assert {row["category"] for row in new_customers_rows(4)} == {TAUGHT}

    admin.get_by_role("button", name="Roll back").click()
    expect(admin.get_by_text("Classifier version 1 is live.")).to_be_visible()
    assert TAUGHT not in {row["category"] for row in new_customers_rows(5)}
    admin.goto("/governance/history/")
    expect(admin.get_by_text("It knows the kite makers' payee.")).to_be_visible()
    assert not serious_faults(admin)
