"""The applicant's page, and what guards it."""

import logging
import re
from datetime import timedelta

import pytest
from django.apps import apps
from django.core import serializers
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F
from django.test import Client
from django.utils import timezone

from core.errors import InputError
from core.jobs.models import Job
from core.jobs.runner import run_in_process
from lending.cases import workflow
from lending.cases.models import Case, Event
from lending.intake import replies, tasks
from lending.intake.contacts import remove_contact
from lending.intake.links import revoke_link
from lending.intake.models import ApplicantLink
from lending.intake.send_links import send_request
from tests.factories import run_jobs, statement_file
from tests.transactions.formats.pdfs import monthly_pdf


@pytest.fixture
def case(customer, analyst):
    """One with no statements yet."""
    case = workflow.usual_case(customer, amount=50_000_00, assignee=analyst)
    case.applied_on = case.applied_on.replace(2026, 7, 5)
    workflow.store_case(case, by=analyst)
    return case


def pdf(month, **options):
    return SimpleUploadedFile(f"{month}.pdf", monthly_pdf(month, **options))


def address_in(mail):
    return re.search(r"http\S+", mail.get_content())[0]


def test_the_page_says_which_month_is_missing(case, link_to, phone, analyst):
    url = link_to(case)
    assert "for the last 6 months" in phone.get(url).text
    assert "Being read" in phone.post(f"{url}files/", {"files": [pdf(1), pdf(2), pdf(4)]}, follow=True).text
    run_jobs()
    page = phone.get(url)
    assert "March 2026 is missing for the account ending 5678." in page.text
    assert "12345678" not in page.text
    assert not page.cookies
    assert Case.objects.get().status == "waiting"
    assert "Files have arrived" in analyst.notices.get().text


def test_the_clock_starts_again_once_nothing_is_missing(case, link_to, phone, analyst, monkeypatch):
    url = link_to(case)
    monkeypatch.setattr(replies, "missing_statements", lambda case: case.customer.statements.count() < 2)
    for month, status in ((1, "waiting"), (2, "in_review")):
        phone.post(f"{url}files/", {"files": pdf(month)})
        run_jobs()
        assert Case.objects.get().status == status
    assert analyst.notices.filter(text__contains="ready for you").exists()


def test_a_file_that_needs_the_lenders_answer_starts_the_clock(case, link_to, phone):
    in_doubt = statement_file([("01/02/2026", "-1.00", "Fee")]).read()
    phone.post(f"{link_to(case)}files/", {"files": SimpleUploadedFile("a.csv", in_doubt)})
    run_jobs()
    assert (case.customer.statements.get().status, Case.objects.get().status) == ("waiting", "in_review")


def test_saying_that_this_is_all_starts_the_clock(case, link_to, phone):
    url = link_to(case)
    phone.post(f"{url}finish/")
    assert Case.objects.get().due_at
    for _ in range(2):
        phone.post(f"{url}finish/", {"answer": "We opened in May."})
    assert Event.objects.filter(text="We opened in May.").count() == 1


def test_a_locked_file_asks_for_its_password_and_a_hold_is_not_shown(case, link_to, phone):
    url = link_to(case)
    files = [pdf(1, encrypt="wombat"), pdf(2, holder="Somebody Else Pty Ltd")]
    assert "Needs its password" in phone.post(f"{url}files/", {"files": files}, follow=True).text
    assert phone.post(f"{url}files/", {"password": "wrong"}).status_code == 400
    phone.post(f"{url}files/", {"password": "wombat"})
    run_jobs()
    page = phone.get(url).text
    assert page.count(">Received<") == 2
    assert not re.search("Somebody Else|holder|/statements/", page)
    assert "2.pdf" not in phone.get(link_to(case)).text


@pytest.mark.parametrize("how", ["guessed", "expired", "revoked", "declined", "withdrawn"])
def test_a_link_that_is_not_working_shows_and_takes_nothing(case, link_to, phone, analyst, how):
    url = link_to(case)
    assert phone.get(url).status_code == 200
    if how == "guessed":
        url = url[:-2] + "/"
    elif how == "expired":
        ApplicantLink.objects.update(expires_at=timezone.now())
    elif how == "revoked":
        revoke_link(ApplicantLink.objects.get(), by=analyst)
    else:
        Case.objects.update(status=how)
    for answer in (phone.get(url), phone.post(f"{url}files/", {"files": pdf(1)})):
        assert (answer.status_code, "no longer works" in answer.text, "Wren" in answer.text) == (404, True, False)
    assert not case.customer.statements.exists()


def test_rate_and_size_are_limited(case, link_to, phone, monkeypatch):
    url = link_to(case)
    too_long = {"CONTENT_LENGTH": str(replies.MAX_REQUEST_BYTES * 2)}
    assert phone.post(f"{url}files/", {"files": pdf(1)}, **too_long).status_code == 413
    monkeypatch.setattr(replies, "ALLOWED_FILES", 2)
    assert phone.post(f"{url}files/", {"files": [pdf(1), pdf(2)]}).status_code == 302
    assert "more than the link can take" in phone.post(f"{link_to(case)}files/", {"files": pdf(3)}).text
    assert case.customer.statements.count() == 2
    assert [phone.post(f"{url}finish/").status_code for _ in range(20)][-2:] == [302, 429]


def test_a_mailed_link_works_and_is_neither_stored_nor_logged(case, contact_for, outbox, analyst, caplog):
    caplog.set_level(logging.INFO, "casemanager")
    send_request(case, contact=contact_for(case, "broker", "deals@quay.example"), wait=True, by=analyst)
    run_jobs()
    tasks.mail_link.function(None, link=ApplicantLink.objects.get().pk)
    (mail,) = outbox
    assert (mail["To"], mail["Auto-Submitted"], "Wren" in str(mail)) == ("deals@quay.example", "auto-generated", False)
    assert Client().get(url := address_in(mail)).status_code == 200
    stored = "".join(serializers.serialize("json", model._base_manager.all()) for model in apps.get_models())
    logged = str([vars(record) for record in caplog.records])
    assert "intake:apply" in logged
    assert url.split("/")[-2] not in stored + logged


def test_without_a_mail_server_the_link_is_copied(case, contact_for, analyst, client_of, phone):
    with pytest.raises(InputError, match="Copy a link"):
        send_request(case, contact=contact_for(case, "broker", "deals@quay.example"), wait=True, by=analyst)
    page = client_of(analyst).post(f"/cases/{case.pk}/applicant/link/", {"wait": "on"})
    assert phone.get(page.context["secret"]["link"]).status_code == 200
    assert "Waiting on the applicant" in page.text


def test_the_analyst_hears_when_the_mail_server_is_down(case, contact_for, outbox, analyst, settings):
    settings.EMAIL_USE_TLS = True  # This server has no TLS.
    send_request(case, contact=contact_for(case, "broker", "deals@quay.example"), wait=True, by=analyst)
    run_in_process(Job.objects.all())
    assert "could not be emailed" in analyst.notices.get().text
    assert (list(outbox), ApplicantLink.objects.get().mailed_at) == ([], None)


def test_two_reminders_go_out_and_then_the_analyst_is_told(case, contact_for, outbox, analyst, phone):
    send_request(case, contact=(broker := contact_for(case, "broker", "deals@quay.example")), wait=True, by=analyst)
    sent = []
    for days in (0, 2, 2, 4, 4, 4):
        Case.objects.update(waiting_since=F("waiting_since") - timedelta(days))
        Event.objects.update(at=F("at") - timedelta(days))
        tasks.remind.enqueue(by=None)
        run_jobs()
        sent.append((len(outbox), analyst.notices.count()))
    assert sent == [(1, 0), (1, 0), (2, 0), (3, 0), (3, 1), (3, 1)]
    assert outbox[2]["Subject"].startswith("Reminder")
    assert [phone.get(address_in(mail)).status_code for mail in outbox] == [200] * 3
    remove_contact(broker, by=analyst)
    assert [phone.get(address_in(mail)).status_code for mail in outbox] == [404] * 3


def test_an_overdue_case_is_mailed_to_its_analyst_once(case, outbox, analyst):
    analyst.email = "analyst@lender.example"
    analyst.save()
    for hours in (-1, 1, 1):
        Case.objects.update(due_at=timezone.now() - timedelta(hours=hours))
        tasks.remind.enqueue(by=None)
        run_jobs()
        assert len(outbox) == (hours > 0)
    assert outbox[0]["Subject"] == f"casemanager: {case} is overdue"
