"""Questions, the code that guards them, and what an answer can change."""

import io
import re
import zipfile
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F
from django.test import Client
from django.utils import timezone

from casemanager.privacy.customer_export import export_customer
from lending.cases.models import Case
from lending.cashflow.missing_data import spoken
from lending.intake.access_codes import MAX_TRIES, code_to_read_out
from lending.intake.models import AccessCode, ApplicantLink, Question
from tests.factories import import_rows, run_jobs
from transactions.ledger.models import Label

WORDING = "DIRECT CREDIT ORRIN <b>HOLDINGS</b>"


@pytest.fixture
def payment(bakery):
    day = timezone.localdate() - timedelta(days=20)
    return import_rows(bakery, [(str(day), "72400.00", WORDING)], account="Main", keep="both")[0]


@pytest.fixture
def question(payment, case, analyst, api_of):
    api = api_of(analyst)
    suggested = api.get("/api/v1/questions/suggested/", {"case": case.pk}).json()["questions"]
    (key,) = (one["key"] for one in suggested if one["row"] == payment.pk)
    for _ in range(2):
        assert api.post("/api/v1/questions/", {"case": case.pk, "keys": [key]}, format="json").status_code == 201
    return Question.objects.get()


@pytest.fixture
def url(question, link_to):
    return link_to(question.case)


@pytest.fixture
def answer(question, url, phone, analyst):
    phone.post(f"{url}code/", {"code": code_to_read_out(question.case, by=analyst)})
    return lambda **given: phone.post(f"{url}answers/{question.pk}/", given)


def test_a_question_shows_only_after_the_applicants_own_code(question, payment, url, phone, contact_for, outbox):
    contact_for(question.case, "broker", "deals@quay.example")
    contact_for(question.case, "applicant", "Deals@quay.example")
    assert phone.post(f"{url}code/send/").status_code == 400
    contact_for(question.case, "applicant", "ada@wren.example")
    for _ in range(2):
        assert "72,400" not in phone.post(f"{url}code/send/", follow=True).text
    assert phone.post(f"{url}answers/{question.pk}/", {"choice": "customer"}).status_code == 400
    run_jobs()
    assert [mail["To"] for mail in outbox] == ["ada@wren.example"]
    code = re.search(r"\d{4} \d{4}", outbox[0].get_content())[0]
    page = phone.post(f"{url}code/", {"code": code}, follow=True).text
    assert f"Who paid you 72,400 on {spoken(payment.date)}?" in page
    assert "&lt;b&gt;HOLDINGS" in page
    assert not re.search("verify|score|hold\\b", page, re.IGNORECASE)
    assert "72,400" not in Client().post(f"{url}code/", {"code": code}, follow=True).text
    AccessCode.objects.update(used_at=F("used_at") - timedelta(hours=5))
    assert "72,400" not in phone.get(url).text


def test_a_code_is_spent_by_wrong_tries_and_by_time(question, url, phone, analyst):
    guessed = code_to_read_out(question.case, by=analyst)
    for _ in range(MAX_TRIES):
        phone.post(f"{url}code/", {"code": "0"})
    assert phone.post(f"{url}code/", {"code": guessed}).status_code == 400
    late = code_to_read_out(question.case, by=analyst)
    AccessCode.objects.update(created_at=F("created_at") - timedelta(minutes=61))
    assert phone.post(f"{url}code/", {"code": late}).status_code == 400


def test_an_answer_is_a_claim_until_an_analyst_accepts_it(question, payment, answer, analyst, api_of, client_of):
    labels = Label.objects.count()
    assert answer(choice="other").status_code == 400
    for _ in range(2):
        invoice = SimpleUploadedFile("invoice.pdf", b"An invoice")
        assert answer(choice="lender", answer="A loan", proof=invoice).status_code == 302
    assert answer(choice="customer").status_code == 409
    assert (Label.objects.count(), question.proof.get().filename) == (labels, "invoice.pdf")
    assert "A lender" in client_of(analyst).get(f"/cases/{question.case_id}/applicant/").text

    accept = f"/api/v1/questions/{question.pk}/accept/"
    assert [api_of(analyst).post(accept).status_code for _ in range(2)] == [200, 409]
    payment.refresh_from_db()
    assert (payment.category.role, payment.label.action.by) == ("funding", analyst)


def test_a_rejected_answer_changes_no_row_and_its_reason_is_not_shown(question, answer, url, phone, analyst, client_of):
    labels, settle = Label.objects.count(), f"/cases/questions/{question.pk}/"
    assert client_of(analyst).post(settle, {"verdict": "accept"}).status_code == 409
    answer(choice="customer")
    assert client_of(analyst).post(settle, {"verdict": "reject"}).status_code == 400
    client_of(analyst).post(settle, {"verdict": "reject", "reason": "Forged invoice"})
    assert (Question.objects.get().status, Label.objects.count()) == ("rejected", labels)
    assert not re.search("Forged|eject", phone.get(url).text)

    exported = zipfile.ZipFile(io.BytesIO(b"".join(export_customer(question.case.customer, by=analyst))))
    assert b"Who paid you" in exported.read("tables/intake_question.csv")
    assert ApplicantLink.objects.get().token_hash.encode() not in exported.read("tables/intake_applicantlink.csv")


def test_a_document_needs_no_code_and_the_last_one_starts_the_clock(case, link_to, phone, analyst, client_of):
    for text in ("Your lease", "Your BAS"):
        client_of(analyst).post(f"/cases/{case.pk}/applicant/ask/", {"kind": "document", "text": text})
    url = link_to(case)
    for wanted, status in zip(Question.objects.all(), ["waiting", "in_review"], strict=True):
        assert wanted.text in phone.get(url).text
        phone.post(f"{url}answers/{wanted.pk}/", {"proof": SimpleUploadedFile("photo.jpg", b"A photo")})
        assert Case.objects.get().status == status
    for data in (b"A photo", b"Its other side"):
        phone.post(f"{url}answers/{wanted.pk}/", {"proof": SimpleUploadedFile("photo.jpg", data)})
    assert [document.file.read() for document in wanted.proof.order_by("pk")] == [b"A photo", b"Its other side"]
    client_of(analyst).post(f"/cases/questions/{wanted.pk}/", {"verdict": "reject", "reason": "Blurred"})
    assert [question.text for question, _ in phone.get(url).context["questions"]] == [wanted.text]


def test_a_link_cannot_answer_another_cases_question(question, answer, make_case, link_to, phone, analyst):
    other = make_case()
    other_url = link_to(other)
    phone.post(f"{other_url}code/", {"code": code_to_read_out(other, by=analyst)})
    assert phone.post(f"{other_url}answers/{question.pk}/", {"choice": "customer"}).status_code == 400
    assert Question.objects.get().status == "open"
