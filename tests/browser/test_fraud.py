from playwright.sync_api import expect

from tests.browser.pages import serious_faults


def test_an_analyst_decides_an_alert(page_of):
    page = page_of("analyst")
    page.get_by_role("link", name="Open the queue").click()
    assert not serious_faults(page)
    page.locator("td.description a").first.click()
    expect(page.locator("code").first).to_contain_text("[")
    assert not serious_faults(page)

    alert = page.url
    page.get_by_label("Note").fill("The owner knows this payee.")
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_text("is dismissed.")).to_be_visible()

    page.goto(alert)
    expect(page.get_by_text("The owner knows this payee.")).to_be_visible()
    page.get_by_role("button", name="Withdraw label").click()
    expect(page.get_by_text("is open:")).to_be_visible()


def test_an_analyst_finds_a_rule_moves_its_threshold_and_proposes_it(page_of):
    page = page_of("analyst")
    page.goto("/alerts/rules/?sample=true")
    page.get_by_role("link", name="Search for rules").click()
    page.get_by_label("Effort").select_option(label="Quick")
    page.get_by_role("button", name="Start search").click()
    expect(page.locator(".chart canvas")).to_be_visible()
    assert not serious_faults(page)

    page.get_by_role("link", name="Try the rule").first.click()
    expect(page.get_by_text("Would have flagged", exact=True)).to_be_visible()
    page.get_by_label("Formula").fill("amuont > 4000")
    expect(page.get_by_text("Did you mean amount?")).to_be_visible()
    page.get_by_label("Formula").fill("amount > 4000")
    page.get_by_label("Threshold", exact=True).fill("0.8")
    expect(page.get_by_text("amount > 16000")).to_be_visible()
    assert not serious_faults(page)

    page.get_by_label("Name").fill("Very large")
    page.get_by_role("button", name="Propose this rule").click()
    expect(page.get_by_text("Waiting for an admin")).to_be_visible()
    expect(page.get_by_text("the amount is above 16,000")).to_be_visible()
    assert not serious_faults(page)
