import io
from datetime import date, timedelta

import polars as pl
import pytest
from django.urls import reverse

from casemanager.governance import drift_signals, incidents, tasks
from casemanager.governance.drift import find_drift
from casemanager.governance.models import DriftRun, Incident
from core.money import text_column
from lending.cases.models import Case
from ml.simulator.simulate import simulate
from tests.factories import run_jobs
from transactions.imports.ingest import ingest
from transactions.ledger.models import Customer

END = date(2026, 12, 31)
CHANGED_ON = END - timedelta(days=20)


@pytest.fixture
def two_banks(installed, monkeypatch):
    """Fifteen months of four businesses at each. In the last three weeks, CommBank renames its transfers and cards."""
    monkeypatch.setattr(drift_signals, "MAX_REFERENCE_ROWS", 3000)
    rows = pl.concat(
        simulate(customers=4, months=15, seed=seed, end=END, bank=bank, simple=True).rows
        for seed, bank in enumerate(["CommBank", "Westpac"])
    )
    reworded = pl.col("description").str.replace("(?i)transfer", "Osko").str.replace("Value Date", "Posted")
    changed = (pl.col("bank") == "CommBank") & (pl.col("date") >= CHANGED_ON)
    rows = rows.with_columns(description=pl.when(changed).then(reworded).otherwise("description"))
    table = rows.select("customer", "industry", "bank", "account", "date", text_column(pl.col("amount")), "description")
    ingest(io.BytesIO(table.write_csv().encode()), "extract.csv")


def watch():
    tasks.check_drift.enqueue(by=None, sample=False)
    run_jobs()


@pytest.mark.slow
def test_a_quiet_year_raises_nothing_and_a_new_wording_one_incident(two_banks, admin, client_of, settings, mailoutbox):
    for months in range(12):
        run = find_drift(sample=False, today=CHANGED_ON - timedelta(days=1 + 30 * months))
        banks = {
            group["name"]: group["readings"]["wording"]["verdict"] for group in run.groups if group["by"] == "bank"
        }
        assert (banks["CommBank"], banks["Westpac"], incidents.report_drift(run)) == ("within", "within", [])

    settings.DEFAULT_FROM_EMAIL, admin.email = "models@example.com", "admin@example.com"
    admin.save()
    affected, _ = (
        Case.objects.create(customer=customer, term_months=12, rate=10)
        for customer in (
            Customer.objects.filter(accounts__bank="CommBank").first(),
            Customer.objects.exclude(accounts__bank="CommBank").first(),
        )
    )
    watch()
    watch()
    incident = Incident.objects.get()
    assert (incident.title, incident.owner) == ("CommBank: its wording has changed", admin)
    assert list(incident.cases.all()) == [affected]
    assert any("“osko” went from 0%" in finding for finding in incident.findings)
    assert [(mail.to, incident.title in mail.body) for mail in mailoutbox] == [(["admin@example.com"], True)]

    client = client_of(admin)
    for url in (*map(reverse, ("governance:drift", "governance:incidents", "governance:overview")), incident.url):
        assert "CommBank" in client.get(url).text
    listed = len(client.get(incident.url).context["table"].data)
    Customer.objects.filter(pk=affected.customer_id).update(is_sample=True)
    assert 0 < len(client.get(incident.url).context["table"].data) < listed, "a sample's rows are left out"
    Customer.objects.update(is_sample=False)
    assert client.post(incident.get_absolute_url(), {"resolution": " "}).status_code == 400
    assert "Retrained." in client.post(incident.get_absolute_url(), {"resolution": "Retrained."}, follow=True).text
    watch()
    assert Incident.objects.count() == 1, "the breach has not ended, so it is the same one"
    quiet = find_drift(sample=False, today=CHANGED_ON - timedelta(days=1))
    assert {group["verdict"] for group in quiet.groups if group["by"] == "bank"} == {"partial"}, "nothing is reviewed"
    unjudged = [group | {"readings": group["readings"] | {"wording": {"verdict": "unknown"}}} for group in quiet.groups]
    incidents.report_drift(DriftRun(is_sample=False, recent_start=END, recent_end=END, groups=unjudged))
    assert Incident.objects.get().ended_at is None, "what it breached could not be judged"
    incidents.report_drift(quiet)
    watch()
    assert Incident.objects.count() == 2


def test_one_customer_is_not_enough_to_judge(decision):
    assert {group["verdict"] for group in find_drift(sample=False).groups} == {"unknown"}
    assert find_drift(sample=True) is None
