"""From a broker's mail to a monitoring review, on a site with real mail servers and a webhook receiver."""

import re

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from tests.browser.pages import serious_faults
from tests.lending.cases.bakery import bakery_rows
from tests.mail_servers import DOVECOT, dovecot, mail, smtp_server
from tests.site import Site, own_database, wait_until
from tests.webhook_receiver import Receiver

pytestmark = pytest.mark.skipif(not DOVECOT, reason="Dovecot is not installed. `.ci/run` installs it.")
PHONE = {"width": 390, "height": 844}


@pytest.fixture(scope="module")
def site(tmp_path_factory, starter_bytes):
    with own_database() as environment, dovecot() as mailbox, smtp_server() as outbox:
        site = Site(tmp_path_factory.mktemp("site"), starter_bytes, environment)
        site.mailbox, site.outbox = mailbox, outbox
        site.environment |= {
            "CASEMANAGER_URL": site.url,
            "CASEMANAGER_EMAIL_URL": f"smtp://127.0.0.1:{outbox.port}",
            "CASEMANAGER_IMAP_URL": mailbox.url,
            "SSL_CERT_FILE": str(mailbox.authority),
            "CASEMANAGER_WEBHOOK_HOSTS": "127.0.0.1",
        }
        site.start()
        yield site
        site.stop()


@pytest.fixture
def hooks():
    with Receiver() as receiver:
        yield receiver


def statements():
    """Four exports of one account. The third has a large payment, and the last, of the past week, a debt collector."""
    rows = [row[:3] for row in bakery_rows(timezone.localdate(), weeks=41)]
    rows[100] = (rows[100][0], 72_400, "DIRECT CREDIT ORRIN HOLDINGS")
    rows[-2] = (rows[-2][0], -900, "DIRECT DEBIT CREDIT CORP DEBT COLLECTION")
    lines, balance = [], 10_000
    for day, amount, description in rows:
        lines.append(f"{day},{amount},{description},{(balance := balance + amount)},062000 55501234\n")
    parts = lines[:48], lines[48:60], lines[60:-3], lines[-3:]
    return ["".join(["Date,Amount,Description,Balance,Account Number\n", *part]).encode() for part in parts]


def upload(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def mailed(site, address, pattern):
    sent = wait_until(lambda: [one for one in site.outbox if one["To"] == address])
    return re.search(pattern, sent[-1].get_content())[0]


def press(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()


def test_from_a_brokers_mail_to_an_accepted_offer_a_signed_webhook_and_a_review(site, page_of, browser, hooks):
    early, missing, late, newest = statements()
    with site.api("admin") as api:
        secret = api.post("webhooks/", json={"url": hooks.url, "events": ["*"]}).raise_for_status().json()["secret"]
    site.mailbox.deliver(mail("New deal: Wren Bakery", files={"early.csv": early, "late.csv": late}))

    page = page_of("analyst")
    press(page, "Mail")
    wait_until(lambda: press(page, "Check now") or site.read("mail/")["results"])
    expect(page.get_by_text("Perhaps a new application")).to_be_visible()
    press(page, "New deal")
    press(page, "Accept as a new application")
    for label, value in (
        ("Amount asked", "40,000"),
        ("legal name", "Wren Bakery"),
        ("Applicant's email", "ada@wren.example"),
    ):
        page.get_by_label(label).fill(value)
    assert not serious_faults(page)
    press(page, "Send application")
    expect(page.get_by_text("is missing for the account ending 1234")).to_be_visible()
    press(page, "Open the case")
    case = page.url
    press(page, "Start review")
    page.get_by_role("link", name="Applicant", exact=True).click()
    page.get_by_label("Who paid you 72,400").check()
    press(page, "Ask the ticked questions")
    press(page, "Email a link to Quay Finance")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Waiting on the applicant")

    with browser.new_context(viewport=PHONE, is_mobile=True, has_touch=True) as context:
        phone = context.new_page()
        phone.goto(mailed(site, "deals@quay.example", r"http\S+"))
        expect(phone.get_by_text("is missing")).to_be_visible()
        press(phone, "Email the applicant a code")
        phone.get_by_label("Code").fill(mailed(site, "ada@wren.example", r"\d{4} \d{4}"))
        press(phone, "Continue")
        phone.get_by_label("A customer, for goods or work").check()
        phone.get_by_label("The invoice").set_input_files(upload("invoice.jpg", b"An invoice"))
        phone.get_by_label("Send statements").set_input_files(upload("missing.csv", missing))
        press(phone, "Send files")  # The answer that is half made stays as it is.
        expect(phone.get_by_text("We need no more statements")).to_be_visible()
        assert phone.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert not serious_faults(phone)
        press(phone, "Send answer")
        expect(phone.get_by_text("We need nothing more")).to_be_visible()

    page.reload()
    expect(page.get_by_role("heading", level=1)).to_contain_text("In review")
    expect(page.get_by_role("link", name="invoice.jpg")).to_be_visible()
    assert not serious_faults(page)
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_text("Accepted by analyst")).to_be_visible()
    press(page, "Decide")
    page.get_by_label("Approve", exact=True).check()
    page.get_by_label("Reason").fill("The invoice matches.")
    press(page, "Record decision")

    page.get_by_role("navigation", name="Parts of the case").get_by_role("link", name="Offer").click()
    press(page, "Prepare the offer")
    press(page, "Issue, to accept by")
    page.get_by_role("navigation", name="Parts of the case").get_by_role("link", name="Offer").click()
    press(page, "Record acceptance")
    page.get_by_label("Who accepted").fill("The owner")
    press(page, "Record acceptance")
    expect(page.get_by_text("by The owner")).to_be_visible()

    page.goto(case)
    press(page, "More")
    press(page, "Upload statements")
    page.locator("[name=files]").set_input_files(upload("newest.csv", newest))
    page.get_by_role("button", name="Upload").click()
    wait_until(lambda: "case.review_raised" in [event["type"] for event in hooks.events(secret)])
    press(page, "Monitoring")
    press(page, "A debt collector")
    expect(page.get_by_role("link", name="CREDIT CORP")).to_be_visible()

    announced = {event["type"] for event in hooks.events(secret)}
    assert announced >= {"case.opened", "case.applicant_replied", "case.decided", "case.offer_accepted"}
    assert not [one for one in hooks.received if b"Wren" in one.body]
