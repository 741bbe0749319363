"""Mail from a real Dovecot, and what a person does with it."""

import uuid
from datetime import timedelta
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from casemanager.privacy import erase_customer
from lending.cases import workflow
from lending.cases.models import Case
from lending.intake.incoming_mail import store_mail
from lending.intake.mailbox import check_mailbox
from lending.intake.models import Attachment, Mail, Mailbox
from lending.intake.suggested_cases import suggest_cases
from tests.factories import run_jobs
from tests.mail_servers import DOVECOT, dovecot, mail
from tests.transactions.formats.pdfs import monthly_pdf
from transactions.formats import limits
from transactions.ledger.models import Customer

FILES = {"Jan.pdf": monthly_pdf(1), "Feb.pdf": monthly_pdf(2)}
pytestmark = pytest.mark.usefixtures("installed")


@pytest.fixture(scope="module")
def server():
    if not DOVECOT:
        pytest.skip("Dovecot is not installed. `.ci/run` installs it.")
    with dovecot() as started:
        yield started


@pytest.fixture
def folder(server, settings, monkeypatch):
    """The name of an empty folder that is being watched."""
    with server.client() as client:
        client.create_folder(name := uuid.uuid4().hex)
    settings.IMAP_URL = server.url.replace("INBOX", name)
    monkeypatch.setenv("SSL_CERT_FILE", str(server.authority))
    return name


@pytest.fixture
def case(customer, analyst):
    workflow.store_case(case := workflow.usual_case(customer, amount=1000_00, application_id="L-77"), by=analyst)
    return case


def check():
    check_mailbox(lambda share: None)
    return Mailbox.objects.get().problem


def stored(message):
    return store_mail(data := bytes(message), size=len(data))


def test_new_mail_waits_in_the_inbox_once_and_joins_nothing(server, folder, analyst):
    server.deliver(mail("Long ago"), folder=folder, at=timezone.now() - timedelta(days=30))
    server.deliver(*[mail(files=FILES)] * 2, folder=folder)
    assert (check(), check()) == ("", "")
    server.deliver(mail("Überweisung\u00a0später"), folder=folder)
    check()
    assert [(one.subject, one.holder, one.attachments.count()) for one in Mail.objects.order_by("pk")] == [
        ("A new deal", "Wren Street Bakery Pty Ltd", 2),
        ("Überweisung später", "", 0),
    ]
    assert (Customer.objects.count(), analyst.notices.count()) == (0, 1)
    with server.client() as client:
        client.select_folder(folder, readonly=True)
        assert len(client.search("UNSEEN")) == 4


def test_a_folder_that_is_numbered_afresh_loses_and_repeats_nothing(server, folder):
    server.deliver(mail("One"), mail("Two"), folder=folder)
    check()
    with server.client() as client:
        client.delete_folder(folder)
        client.create_folder(folder)
    server.deliver(mail("Three"), mail("Two"), folder=folder)
    check()
    assert [one.subject for one in Mail.objects.order_by("pk")] == ["One", "Two", "Three"]


def test_a_huge_or_damaged_mail_is_listed_and_blocks_no_other(server, folder, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 50_000)
    damaged = b"From: =?x?q?\xff?= <\r\nSubject: =?utf-8?b?@@?=\xfe\r\nContent-Type: multipart/mixed\r\n\r\n\xff"
    server.deliver(mail("Huge", files={"a.pdf": bytes(60_000)}), damaged, mail("Fine"), folder=folder)
    assert check() == ""
    huge, _, fine = Mail.objects.order_by("pk")
    assert ("still in the mailbox" in huge.problem, huge.sender, fine.subject) == (True, "deals@quay.example", "Fine")


def test_an_untrusted_certificate_or_a_wrong_password_reads_nothing(server, folder, settings, monkeypatch, admin):
    server.deliver(mail(), folder=folder)
    with monkeypatch.context() as untrusted:
        untrusted.delenv("SSL_CERT_FILE")
        assert "certificate" in check()
    right, settings.IMAP_URL = settings.IMAP_URL, settings.IMAP_URL.replace("word", "port")
    assert "password" in check()
    assert (Mail.objects.count(), admin.notices.count()) == (0, 1)
    settings.IMAP_URL = right
    assert (check(), Mail.objects.count()) == ("", 1)


def test_an_automatic_reply_is_dismissed_and_a_forged_sender_is_flagged(analyst, outbox):
    (reply := mail("Out of office", files={"a.csv": b"1"}))["Auto-Submitted"] = "auto-replied"
    (forged := mail())["Authentication-Results"] = "mx.lender.example; spf=fail; dmarc=fail"
    assert (stored(reply).status, analyst.notices.count(), Attachment.objects.count()) == ("dismissed", 0, 1)
    assert stored(forged).failed_checks
    run_jobs()
    assert not outbox


def test_a_mail_is_accepted_as_one_application_however_often_it_is_sent(analyst, client_of):
    client = client_of(analyst)
    first, second = stored(mail(files=FILES)), stored(mail(text="Sending this again.", files=FILES))
    form = client.get(f"/mail/{first.pk}/application/").context["form"].initial | {"amount": "40000"}
    answers = [client.post(f"/mail/{one.pk}/application/", form).status_code for one in (first, first, second)]
    run_jobs()
    case = Case.objects.get()
    assert (answers, case.customer.name, case.customer.transactions.count()) == ([302, 400, 302], first.holder, 2)
    assert list(case.contacts.values_list("role", "email")) == [("broker", "deals@quay.example")]
    assert (Attachment.objects.count(), case.links.count(), case.customer.kept_files.count()) == (0, 0, 0)


def test_a_case_is_suggested_by_what_the_mail_says_and_a_quoted_link_is_not_kept(case, link_to, contact_for):
    contact_for(case, "applicant", "ada@wren.example")
    contact_for(case, "broker", "deals@quay.example")
    url = link_to(case)
    clues = {
        "link": mail(text=f"> http://testserver{url[:30]}\n> {url[30:]}"),
        "reference": mail("Re: [L-77]"),
        "number": mail(f"Re: More is needed ({case})"),
        "statements": mail(files=FILES),
        "contact": mail(sender="ADA@wren.example"),
        "names": mail("wren street bakery pty ltd - March"),
    }
    for clue, message in clues.items():
        ((suggested, [reason]),) = suggest_cases(stored(message))
        assert (suggested, clue in reason) == (case, True)
    assert stored(mail()).suggested_case is None
    assert Mail.objects.filter(suggested_case=case).count() == len(clues)
    assert url[10:30] not in Mail.objects.order_by("pk").first().text


def test_a_mail_joins_one_case_and_a_dismissed_one_none(case, analyst, api_of):
    api, url = api_of(analyst), f"/api/v1/mail/{stored(mail(files=FILES)).pk}/"
    workflow.store_case(other := workflow.usual_case(case.customer), by=analyst)
    steps = [("dismiss", {}), ("join", {"case": case.pk}), ("restore", {})]
    steps += [("join", {"case": one.pk}) for one in (case, case, other)]
    assert [api.post(f"{url}{step}/", body).status_code for step, body in steps] == [200, 409, 200, 200, 200, 409]
    assert (case.customer.statements.count(), case.events.filter(action="mail").count()) == (2, 1)
    assert not case.contacts.exists()


def test_erasure_reaches_mail_that_has_joined_nothing(case, contact_for, admin, django_capture_on_commit_callbacks):
    contact_for(case, "applicant", "ada@wren.example")
    second = {"other.pdf": monthly_pdf(3, holder="Quill Joinery"), "Jan.pdf": FILES["Jan.pdf"]}
    for message in (mail(files=second), mail(sender="ada@wren.example"), mail("Quill Joinery")):
        stored(message)
    paths = [Path(default_storage.path(one.file.name)) for one in Attachment.objects.all()]
    with django_capture_on_commit_callbacks(execute=True):
        erasure = erase_customer.begin(case.customer, by=admin)
        erase_customer.clear([erasure], atomic=transaction.atomic, progress=lambda *_: None)
    assert [one.subject for one in Mail.objects.all()] == ["Quill Joinery"]
    assert [path.exists() for path in paths] == [False, False]


@pytest.mark.parametrize(
    "sender", ["Müller, Jörg <j@quay.example>", ".Quay <j@quay.example>", "Quay:<j@quay.example>;["]
)
def test_a_malformed_sender_or_a_mail_of_html_loses_nothing(sender):
    message = mail("Für Café", sender="x", files={"a.csv": b"1"})
    message.get_body().set_content("<style>p {}</style><p>Tom &amp; <b>Co</b></p>", subtype="html")
    data = bytes(message).replace(b"From: x", f"From: {sender}".encode())
    found = store_mail(data, size=len(data))
    assert (found.sender, found.subject, found.attachments.count()) == ("j@quay.example", "Für Café", 1)
    assert found.text.endswith("\n\nTom & Co\n")
    assert "\ufffd" not in found.sender_name


def test_a_fault_in_a_reader_does_not_stop_the_mailbox(monkeypatch):
    monkeypatch.setattr("lending.intake.incoming_mail.first_holder", lambda files: 1 / 0)
    found = stored(mail(files=FILES))
    assert ("could not be read in full" in found.problem, found.attachments.count()) == (True, 2)
