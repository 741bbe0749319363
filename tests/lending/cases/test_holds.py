import io
import re
from html import escape, unescape

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from core.jobs.models import Job
from core.jobs.runner import run_in_process
from core.jobs.scheduler import enqueue_scheduled
from lending.cases.assessments import assess_case
from lending.cases.models import Case
from lending.cases.tasks import assess_open_cases
from tests.factories import make_customer, run_jobs, statement_file
from tests.lending.cases.deciding import (
    clear_holds,
    days_ago,
    holds,
    make_fraud_rule_live,
    raise_alerts,
    record_concern,
    second_account,
)
from transactions.alerts.fraud_labels import label_row
from transactions.alerts.models import Alert
from transactions.formats import limits
from transactions.formats.reading import PasswordNeeded
from transactions.imports import uploads
from transactions.imports.kept_files import keep_file
from transactions.imports.packs import start_pack
from transactions.imports.tasks import import_part, import_statement
from transactions.ledger.models import Account, Coverage, Customer, Statement


def held_file_of_many_customers(case):
    names = (case.customer.name, "Oak Joinery")
    lines = [f"{name},Main,{days_ago(days)},-{days}.00,SOMETHING ELSE" for name in names for days in (30, 20, 10)]
    file = io.BytesIO("\n".join(["Customer,Account name,Date,Amount,Description", *lines]).encode())
    statement, _ = uploads.receive(file, "many.csv", by=None, confirmed=True)
    run_jobs()
    assert Statement.objects.values_list("status", "customer").get(pk=statement.pk) == ("held", None)


def cancelled_abn(case):
    Customer.objects.update(abn="51824753556")
    case.customer.refresh_from_db()
    record_concern(case.customer, source="abr", outcome="cancelled", abn=case.customer.abn)


def same_account_as_another_customer(case):
    Account.objects.create(customer=make_customer("Oak Joinery"), number="062-000 12345678", currency="AUD")
    case.customer.accounts.update(number="06200012345678")


def locked_file_in_a_pack(case):
    pack, _ = start_pack(io.BytesIO(), "a.zip", customer=case.customer, by=None)
    keep_file(io.BytesIO(), "May.pdf", PasswordNeeded("It is locked."), customer=case.customer, pack=pack, by=None)


def earlier_loan(case, **fields):
    Case.objects.create(customer=case.customer, status="approved", amount=5000_00, term_months=6, rate=10, **fields)


CAUSES = {
    "default": lambda case: earlier_loan(case, outcome="defaulted"),
    "arrears": lambda case: earlier_loan(case, missed_repayments=2),
    "holder": lambda _: Statement.objects.update(holders="Oak Joinery Pty Ltd"),
    "corrected": lambda _: Statement.objects.update(options={"corrections": [[9, 1, 0, None, None]]}),
    "linked": same_account_as_another_customer,
    "unread": locked_file_in_a_pack,
    "break": lambda _: Coverage.objects.update(reconciled=False),
    "edited": lambda _: Statement.objects.update(edited=True),
    "unready": held_file_of_many_customers,
    "abn": cancelled_abn,
    "check": lambda case: record_concern(case.customer),
    "alerts": lambda _: raise_alerts(),
    "fraud": lambda case: label_row(case.customer.transactions.first(), "fraud", by=case.created_by),
    "advance": lambda case: second_account(case, case.created_by, (5, 20_000, "PROSPA ADVANCE", "FUNDING")),
    "account": lambda case: second_account(case, case.created_by, (50, 40_000, "TRANSFER FROM XX9911", "OTHER")),
}


@pytest.mark.parametrize("kind", CAUSES)
def test_each_hold_refers_the_case_until_it_is_cleared(kind, case, analyst, client_of):
    CAUSES[kind](case)
    [hold] = holds(case)
    assert (hold.key.partition(":")[0], assess_case(case).assessment.recommendation) == (kind, "refer")
    client = client_of(analyst)
    for tab in ("decide", "memo"):
        assert escape(hold.reason) in client.get(f"/cases/{case.pk}/{tab}/").text
    look = re.search(r'href="([^"]+)">Look', client.get(case.get_absolute_url()).text)[1]
    assert client.get(unescape(look)).status_code == 200
    clear_holds(case, analyst)
    assert assess_case(case).assessment.recommendation == "approve"
    assert escape(f"Hold cleared: {hold.reason}") in client.get(f"/cases/{case.pk}/decide/").text


@pytest.mark.parametrize(
    "data",
    [b"%PDF-1.4 and no more", b"Date,Amount\n13/03/2026,1.00\n14/03/2026,1.001\n", b"", b"\0" * 2000],
    ids=["refused by a worker", "refused at once", "empty", "too large to keep"],
)
def test_an_unreadable_file_sent_alone_holds_the_case_until_it_is_cleared(data, case, analyst, client_of, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 1000)
    client = client_of(analyst)
    client.post(f"/statements/upload/?customer={case.customer_id}", {"files": SimpleUploadedFile("May.dat", data)})
    run_in_process(Job.objects.all())
    assert [hold.reason for hold in holds(case)] == ["May.dat is not in the figures: it is unreadable."]
    assert Case.objects.get().recommendation == "refer"
    assert f'href="/cases/{case.pk}/timeline/">Look' in client.get(case.get_absolute_url()).text
    clear_holds(case, analyst)
    assert assess_case(case).assessment.recommendation == "approve"


def test_a_refused_file_holds_the_case_only_while_it_is_not_imported(case, analyst, api_of):
    for order, status, held in (("dmy", 400, True), ("mdy", 201, False), ("dmy", 400, False)):
        file = SimpleUploadedFile("old.csv", b"Date,Amount,Description\n03/13/2020,1.00,SALE\n")
        body = {"customer": case.customer_id, "file": file, "date_order": order, "confirmed": True}
        assert api_of(analyst).post("/api/v1/statements/", body, format="multipart").status_code == status
        assert any(hold.key.startswith("unread:") for hold in holds(case)) == held


def test_a_recorded_concern_outlasts_a_later_all_clear_but_a_registers_does_not(case):
    for source in ("illion", "register"):
        record_concern(case.customer, source=source)
        record_concern(case.customer, "Nothing found.", source=source, outcome="clear")
    assert [hold.reason for hold in holds(case)] == ["illion raised a concern: Two court judgments."]


def test_a_cleared_fraud_hold_returns_only_for_an_alert_that_is_new_or_reopened(case, analyst):
    raise_alerts()
    oldest, *_, newest = (alert.transaction for alert in Alert.objects.order_by("pk"))
    label_row(oldest, "genuine", by=analyst)
    clear_holds(case, analyst)
    label_row(newest, "genuine", by=analyst)
    assert holds(case) == []
    for row in (oldest, newest):
        label_row(row, "withdrawn", by=analyst)
        assert "1 of them since the hold was cleared" in holds(case)[0].reason
        clear_holds(case, analyst)


@pytest.mark.parametrize("kind", ["alerts", "fraud", "check", "unready"])
def test_the_case_list_follows_a_new_hold(kind, case):
    run_jobs()
    CAUSES[kind](case)
    run_jobs()
    assert Case.objects.get().recommendation == "refer"


def test_a_case_is_held_by_an_imports_alerts_before_their_job_has_run(case):
    make_fraud_rule_live("amount > 9000")
    rows = statement_file([(days_ago(0), 9_900, "CASH DEPOSIT")])
    uploads.receive(rows, "today.csv", by=None, account=case.customer.accounts.get(), confirmed=True)
    run_in_process(Job.objects.filter(name__in=[import_statement.name, import_part.name]))
    assert (Statement.objects.latest("pk").status, Alert.objects.count()) == ("ready", 0)
    assert [hold.reason for hold in assess_case(case).assessment.holds] == ["1 fraud alert is open."]
    run_jobs()
    assert Alert.objects.count() == 1


def test_an_import_does_not_put_off_the_hourly_assessment(bakery):
    assert assess_open_cases.jobs().filter(created_by=None).exists()
    enqueue_scheduled()
    assert assess_open_cases.jobs().filter(arguments={}).count() == 1
