import pytest
from playwright.sync_api import expect

from tests.browser.pages import serious_faults
from tests.factories import statement_file

PAYEES = ["QUORVEX", "ZANDLE", "BLYTHORN", "KROMAR", "MULVANE", "TREVIK"]
TIMES = """
from transactions.trials.models import TrialDecision
print(*TrialDecision.objects.order_by("pk").values_list("seconds", flat=True))
"""


@pytest.fixture(autouse=True)
def no_trial_is_left_for_other_journeys(site):
    yield
    site.python("from transactions.trials.models import Trial; Trial.objects.all().delete()")


def test_a_trial_times_each_group_by_itself_and_an_analyst_settles_it(site, page_of):
    rows = [("2026-03-02", "-50.00", f"Direct Debit 402117 {name} 88213") for name in PAYEES]
    customer = site.import_file(statement_file(rows), name="Trial Joinery Pty Ltd")
    admin = page_of("admin")
    admin.goto("/evidence/trials/?sample=0")
    admin.get_by_role("link", name="Start a trial").click()
    admin.get_by_role("button", name="Start the trial").click()
    expect(admin.get_by_text("0 of 400 decisions")).to_be_visible()

    page = page_of("bookkeeper")
    page.goto(f"/review/?customer={customer}")
    expect(page.get_by_text("A trial is on")).to_be_visible()
    assert not serious_faults(page)
    page.wait_for_timeout(1000)
    for _ in range(2):
        page.keyboard.type("rent")
        with page.expect_response(lambda response: response.request.method == "POST"):
            page.keyboard.press("Enter")
        page.wait_for_timeout(600)
    studied, glanced = map(float, site.python(TIMES).split())
    assert studied > 1
    assert studied > glanced

    analyst = page_of("analyst")
    analyst.get_by_role("link", name="Settle them").click()
    assert not serious_faults(analyst)
    analyst.get_by_label("What is it?").select_option("UTILITIES")
    analyst.get_by_role("button", name="Save and go on").click()
    expect(analyst.get_by_text("The reviewer answered otherwise")).to_be_visible()

    admin.on("dialog", lambda dialog: dialog.accept())
    admin.get_by_role("button", name="Stop the trial").click()
    expect(admin.get_by_text("stopped after 2 of 400")).to_be_visible()
