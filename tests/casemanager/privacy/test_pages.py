import csv
import hashlib
import io
import json
from datetime import timedelta
from zipfile import ZipFile

import pytest
from django.core.files.base import ContentFile
from django.test import Client
from django.utils import timezone

from casemanager.privacy.models import Erasure, Retention
from casemanager.privacy.retention import due_for_erasure
from casemanager.privacy.tasks import apply_retention
from core.audit.chain import seal_new_entries
from core.audit.models import Entry
from core.jobs.runner import claim
from lending.cases import workflow
from lending.cases.models import Case, Decision, Event
from tests.casemanager.privacy.install import GONE, STAYS, decide, import_extract
from tests.factories import PASSWORD, import_rows, make_customer
from tests.labelling import give
from transactions.alerts.models import Alert
from transactions.learning import datasets
from transactions.ledger.models import Transaction
from transactions.review import notes

YEARS_AGO = timezone.now() - timedelta(days=3 * 366)


def table(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def test_an_export_holds_all_of_one_customer_and_nothing_of_another(installed, analyst, admin, api_of):
    _, customer, _ = import_extract()
    own = import_rows(customer, [("2026-04-01", "75.00", "@Refund of bond")], account="Savings")[0]
    give(Transaction.objects.filter(amount__gt=0), "INCOME_INVOICE", by=analyst)
    notes.add_note(Transaction.objects.filter(pk=own.pk), "Sighted.", by=analyst)
    datasets.freeze(by=analyst)
    document = workflow.attach(decide(customer, by=analyst).case, ContentFile(b"A lease", "lease.txt"), by=analyst)

    archive = ZipFile(io.BytesIO(b"".join(api_of(admin).get(f"/api/v1/customers/{customer.pk}/export/"))))

    files = {name: archive.read(name) for name in archive.namelist()}
    rows = table(files["tables/ledger_transaction.csv"])
    assert sorted(row["amount"] for row in rows) == ["-55.10", "1200.00", "75.00", "900.00"]
    assert {"'@Refund of bond"} < {row["description"] for row in rows}
    assert "Vexmoor Tandems" in {row["counterparty"] for row in rows}
    assert len(table(files["tables/ledger_label.csv"])) == 3
    assert table(files["tables/review_note.csv"])[0]["text"] == "Sighted."
    assert table(files["tables/cases_decision.csv"])[0]["by"] == "analyst"
    assert files[f"documents/{document.pk}-lease.txt"] == b"A lease"
    assert [name for name in files if name.startswith("statements/")] == [
        f"statements/{own.statement_id}-statement.csv"
    ]
    assert sum(name.startswith("frozen/") for name in files) == 2
    assert not [name for name, data in files.items() if STAYS.encode() in data or b"PELICAN" in data]
    assert Entry.objects.filter(action="export", subject=f"customer:{customer.pk}", user=admin).exists()


def test_the_trail_has_the_acts_that_matter_and_no_customers_text(installed, analyst, auditor, client_of):
    _, customer, _ = import_extract()
    Client().post("/accounts/login/", {"login": "analyst", "password": PASSWORD})
    give(customer.transactions.filter(amount__gt=0), "INCOME_INVOICE", by=analyst)
    decide(customer, by=analyst)
    client = client_of(auditor)
    client.get("/transactions/", {"export": "csv", "q": "Vexmoor"})

    def actions(**filters):
        exported = table(b"".join(client.get("/audit/", {"export": "csv", **filters})))
        return [row["action"] for row in exported if json.loads(row["details"]) is not None]

    assert actions(kind="logins", user="ANALYST") == ["user.login"]
    assert actions(kind="labels") == ["label"]
    assert actions(q="analyst income_invoice") == ["label"]
    assert "case.decide" in actions(kind="cases")
    assert actions(kind="models") == ["model.create"]
    statement = customer.transactions.first().statement_id
    assert sorted(actions(subject=f"statement:{statement}")) == [
        "customer.create",
        "statement.import",
        "statement.upload",
    ]
    assert set(actions(kind="exports")) == {"export"}
    assert actions(q="vexmoor") == actions(q="quokka") == []
    assert "case.decide" in client.get("/audit/").text


def test_an_auditor_can_work_the_chain_out_from_the_api(installed, auditor, api_of):
    api, seal = api_of(auditor), ""
    head = seal_new_entries()
    for entry in sorted(api.get("/api/v1/audit/").json()["results"], key=lambda entry: entry["position"]):
        seal = hashlib.sha256((seal + entry["content"]).encode()).hexdigest()
    assert seal == head.seal
    assert api.get("/api/v1/audit/verify/", {"head": str(head)}).json() == {
        "entries": 2,
        "head": str(head),
        "faults": [],
    }
    assert api.get("/api/v1/audit/verify/", {"head": "x"}).status_code == 400


def test_erasing_from_the_page_needs_the_name(installed, admin, client_of):
    client, customer = client_of(admin), make_customer(GONE)
    assert client.post(f"/customers/{customer.pk}/erase/", {"name": STAYS}).status_code == 400
    assert not Erasure.objects.exists()
    page = client.post(f"/customers/{customer.pk}/erase/", {"name": GONE.lower()}, follow=True)
    assert f"Erasure of customer {customer.pk}" in page.text
    assert "Under way" in client.get("/retention/").text


def test_the_api_refuses_until_the_retention_period_is_shortened(installed, analyst, admin, api_of):
    api, (_, customer, _) = api_of(admin), import_extract()
    decide(customer, by=analyst)
    assert api.post("/api/v1/erasures/", {"customer": customer.pk}).status_code == 400
    assert api.post("/api/v1/retention/", {"is_automatic": True}, format="json").status_code == 400
    assert api.post("/api/v1/retention/", {"decision_years": 0}, format="json").json()["decision_years"] == 0
    assert api.post("/api/v1/erasures/", {"customer": customer.pk}).status_code == 202
    assert Entry.objects.get(action="retention.change").details["decision_years"] == 0


@pytest.fixture
def idle(installed, analyst):
    """The one customer who is due, among old ones who are each kept for a different reason."""
    Retention(pk=1, idle_years=2).save()
    names = ("idle", "uploading", "applying", "decided", "repaying", "sample")
    idle, uploading, applying, decided, repaying, _ = (
        make_customer(name, created_at=YEARS_AGO, is_sample=name == "sample") for name in names
    )
    make_customer("new")
    import_rows(uploading, [("2026-04-01", "75.00", "Refund")])
    decide(decided, by=analyst)
    for customer, status in ((applying, "new"), (repaying, "approved"), (idle, "withdrawn")):
        Case.objects.create(customer=customer, status=status, term_months=6, rate=5)
    Case.objects.update(created_at=YEARS_AGO)
    for model in (Decision, Event):
        model.objects.update(at=YEARS_AGO)
    return idle


def test_those_who_are_due_wait_for_an_admin_unless_erasure_is_automatic(idle):
    assert list(due_for_erasure(Retention.in_force())) == [idle]
    for is_automatic, erased in ((False, []), (True, [idle.pk])):
        Retention.objects.update(is_automatic=is_automatic)
        claim(apply_retention.enqueue(by=None).pk).execute()
        assert list(Erasure.objects.values_list("customer_id", flat=True)) == erased


def test_an_admin_erases_no_more_than_the_count_that_was_shown(idle, admin, client_of):
    client = client_of(admin)
    assert "Due for erasure: 1" in client.get("/retention/").text
    assert client.post("/retention/due/", {"shown": 0}).status_code == 409
    assert client.post("/retention/due/", {"shown": 1}).status_code == 302
    assert Erasure.objects.get().reason == Erasure.Reason.RETENTION


def test_an_export_lists_alerts_without_their_rules(installed, admin, api_of):
    _, customer, _ = import_extract()
    secrets = {"rule_names": "Tripwire", "rules": {"Tripwire": "amount > 777"}, "features": {"tripwire": 1}}
    Alert.objects.create(transaction=customer.transactions.first(), version=installed, **secrets)
    archive = ZipFile(io.BytesIO(b"".join(api_of(admin).get(f"/api/v1/customers/{customer.pk}/export/"))))
    assert table(archive.read("tables/alerts_alert.csv"))[0]["status"] == "open"
    assert not [name for name in archive.namelist() if b"tripwire" in archive.read(name).lower()]
