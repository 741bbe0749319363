import json
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction

from casemanager.privacy import erase_customer
from casemanager.privacy.customer_export import export_customer
from lending.cases import workflow
from lending.cases.assessments import assess_case
from lending.cases.models import Case
from lending.cases.outcomes import import_outcomes
from lending.cases.timeline import log_event
from lending.webhooks.models import Attempt, Delivery
from lending.webhooks.sending import send_due
from tests.lending.cases.deciding import agree, approve, send_back
from transactions.ledger.models import Customer


def written():
    payloads = [json.loads(one.body) for one in Delivery.objects.order_by("pk")]
    return [(payload["type"], payload["data"].get("status")) for payload in payloads]


def test_a_decision_reaches_the_receiver_signed_with_only_ids_and_statuses(case, receiver, admin, analyst, api_of):
    made = api_of(admin).post("/api/v1/webhooks/", {"url": receiver.url, "events": ["case.decided"]}, format="json")
    workflow.add_note(case, "Rang them.", by=analyst)
    decision = approve(case, analyst)
    send_due(made.json()["id"])
    [event] = receiver.events(made.json()["secret"])
    assert (event["type"], event.keys()) == ("case.decided", {"type", "timestamp", "data"})
    assert event["data"] == {
        "id": case.pk,
        "customer_id": case.customer_id,
        "decision_id": decision.pk,
        "assignee_id": None,
        "status": "approved",
        "recommendation": "approve",
        "grade": case.grade,
        "offer_status": None,
        "outcome": None,
        "verdict": "approve",
    }


def test_a_case_is_decided_only_when_a_second_person_agrees(webhook, make_case, analyst, colleague):
    case = make_case(200_000)
    assess_case(Case.objects.get())
    send_back(approve(case, analyst), colleague)
    agree(approve(case, analyst), colleague)
    assert written() == [
        ("case.opened", "new"),
        ("case.assessed", "new"),
        ("case.awaiting_second", "awaiting"),
        ("case.sent_back", "in_review"),
        ("case.awaiting_second", "awaiting"),
        ("case.decided", "approved"),
    ]


def test_an_unknown_act_is_an_update_and_one_that_is_rolled_back_is_nothing(webhook, bare_case):
    with transaction.atomic():
        log_event(bare_case, "offer", "Offered", by=None)
        transaction.set_rollback(True)
    log_event(bare_case, "novel", "Did something new", by=None)
    assert written() == [("case.updated", "new")]


def test_a_sample_sends_nothing(webhook, bare_case, analyst):
    Customer.objects.update(is_sample=True)
    workflow.add_note(bare_case, "Rang them.", by=analyst)
    erase_customer.delete_customer(erase_customer.begin(Customer.objects.get(), by=None))
    assert written() == []


def test_an_imported_outcome_is_announced(webhook, bare_case, admin):
    Case.objects.update(status="approved", application_id="A-1")
    import_outcomes(SimpleUploadedFile("loans.csv", b"application_id,defaulted\nA-1,1\n"), by=admin)
    assert written() == [("case.outcome_changed", "approved")]


@pytest.mark.usefixtures("webhook")
def test_messages_are_exported_and_erased_with_their_customer_and_the_erasure_is_announced(bare_case, admin):
    erasure = erase_customer.begin(bare_case.customer, by=None)
    assert written() == [("case.moved", "withdrawn")]
    send_due(Delivery.objects.get().webhook_id)
    exported = ZipFile(BytesIO(b"".join(export_customer(bare_case.customer, by=admin).streaming_content))).namelist()
    assert {"tables/webhooks_delivery.csv", "tables/webhooks_attempt.csv"} <= set(exported)
    erase_customer.delete_customer(erasure)
    assert (written(), Attempt.objects.count()) == ([("case.erased", None)], 0)
