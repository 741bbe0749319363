from datetime import date, timedelta

import numpy as np
import pytest
from django.urls import reverse

from casemanager.challengers import training
from casemanager.governance import tasks
from casemanager.governance.pareto_front import measured_versions
from casemanager.governance.promotion import promote, roll_back
from core.jobs.models import Job
from core.jobs.runner import run_in_process
from lending.cases.models import Case, ProtectedAttribute
from lending.cases.scorecard_training import PastLoans
from lending.scoring.features import FEATURES
from tests import factories
from transactions.alerts import rulesets
from transactions.alerts.fraud_labels import label_rows
from transactions.alerts.models import Alert, FraudLabel
from transactions.learning.models import ModelVersion

DAYS = [date(2024, 11, 1) + timedelta(days=day) for day in range(420)]


def train(client, **choices):
    client.post(reverse("challengers:train"), choices)
    run_in_process(Job.objects.all())
    return Job.objects.filter(name="challengers.train").latest("pk")


def make_live(version, admin):
    promote(version, by=admin, reason="Tried.", override=True)
    factories.run_jobs()


@pytest.fixture
def labelled(customer, admin):
    """Round sums are fraud. The live rule flags every large payment, which is half right."""
    amounts = [
        f"-{100 + day}.50" if day % 3 == 0 else f"-{2 + day % 5}{'000' if day % 3 == 1 else '437'}.00"
        for day in range(420)
    ]
    rows = factories.import_rows(
        customer, [(day, amount, "BIDFOOD") for day, amount in zip(DAYS, amounts, strict=True)]
    )
    label_rows([row.pk for row in rows if row.amount % 100000 == 0], "fraud", source=FraudLabel.Source.IMPORT, by=None)
    make_live(rulesets.propose({"Large": rulesets.read_rule("amount > 1000")}, sample=False, by=None), admin)


def test_a_live_fraud_challenger_orders_the_queue_and_says_why(labelled, customer, analyst, admin, client_of, api_of):
    client = client_of(analyst)
    version = ModelVersion.objects.get(pk=train(client, beside="fraud_rules").result["version"])
    assert "above that of the live rules" in client.get(reverse("challengers:version_panel", args=[version.pk])).text
    factories.import_rows(customer, [("2026-01-05", "-3000.00", "BIDFOOD"), ("2026-01-06", "-6437.00", "BIDFOOD")])
    assert not Alert.objects.by_risk().exists()

    make_live(version, admin)
    rules, trees = (result["accuracy"] for result in version.metrics["results"])
    assert (rules, trees) == (pytest.approx(2 / 3, abs=0.04), 1)
    check = version.change_checks.get()
    assert (check.verdict, "and the live rules' is 0.6" in check.finding) == ("better", True)
    factories.import_rows(customer, [("2026-01-08", "-4437.00", "BIDFOOD")])
    queue = [row.record for row in client.get(reverse("alerts:list")).context["table"].rows]
    assert (queue[0].transaction.amount, [alert.risk > 0.5 for alert in queue]) == (-3000_00, [True, False, False])
    assert "<strong>A round or carefully chosen sum</strong> raises" in client.get(queue[0].get_absolute_url()).text
    assert (
        api_of(analyst).get(f"/api/v1/alerts/{queue[0].pk}/").json()["risk_reasons"][0]["fact"]
        == "the round unit: 1,000"
    )
    assert client.post(queue[2].get_absolute_url(), {"verdict": "genuine"}).url == queue[0].get_absolute_url()

    roll_back(version, by=admin)
    factories.run_jobs()
    assert not Alert.objects.open().by_risk().exists()


def test_rules_and_challenger_share_a_front_on_rows_that_it_never_learned(labelled, analyst, client_of):
    train(client_of(analyst), beside="fraud_rules")
    tasks.measure_versions.enqueue(by=analyst, kind="fraud_rules", sample=False)
    factories.run_jobs()
    (rules, trees), _ = measured_versions("fraud_rules", sample=False)
    assert (rules.on_front, trees.on_front) == (True, True)
    assert rules.goals["complexity"] == 3 < trees.goals["complexity"]
    [rows] = {one.version.validations.get().rows for one in (rules, trees)}
    assert rows + trees.version.metrics["rows"] == len(DAYS)
    assert 95 < rows < 115


def test_too_few_labels_or_groups_are_refused_with_the_cause(labelled, analyst, client_of):
    assert "needs two groups" in train(client_of(analyst), beside="fraud_rules", fair_by="sex").message
    assert "at least 5 loans" in train(client_of(analyst), beside="scorecard").message
    FraudLabel.objects.all().delete()
    assert "needs 20 rows marked as fraud" in train(client_of(analyst), beside="fraud_rules").message


@pytest.mark.slow
def test_a_fair_credit_challenger_gives_a_second_score_and_changes_no_decision(
    decision, analyst, admin, client_of, monkeypatch
):
    random, cases = np.random.default_rng(0), []
    for number in range(120):
        borrower = factories.make_customer(f"Borrower {number}")
        ProtectedAttribute.objects.create(customer=borrower, name="sex", value="fm"[number % 2])
        loan = {"amount": 1000_00, "term_months": 12, "rate": 0, "status": "approved", "outcome": "repaid"}
        cases.append(Case.objects.create(customer=borrower, **loan).pk)
    cover = random.uniform(0, 3, 120)
    features = dict.fromkeys(FEATURES, np.full(120, np.nan)) | {"cover": cover}
    loans = PastLoans(cases, features, cover + random.normal(size=120) / 3 < 1.2, left_out=0, currency="AUD")
    monkeypatch.setattr(training, "measure_past_loans", lambda **_: loans)
    monkeypatch.setattr("ml.boosting.training.MAX_TREES", 30)

    client = client_of(analyst)
    version = ModelVersion.objects.get(pk=train(client, beside="scorecard", fair_by="sex").result["version"])
    assert [result["accuracy"] > 0.8 for result in version.metrics["results"]] == [True] * 3
    assert "The constraint by sex costs" in client.get(reverse("challengers:version_panel", args=[version.pk])).text
    panel = reverse("challengers:case_panel", args=[decision.case_id])
    assert client.get(panel).text == ""
    make_live(version, admin)
    assert version.change_checks.get().changed == []
    assert "<strong>Room for the repayments</strong> lowers" in client.get(panel).text
    ModelVersion.objects.filter(pk=version.pk).update(settings=version.settings | {"currency": "JPY"})
    assert (version.settings["currency"], client.get(panel).text) == ("AUD", "")
    ModelVersion.objects.filter(pk=version.pk).update(settings=version.settings)
    tasks.start_validation(version.kind, version, sample=False, by=analyst)
    factories.run_jobs()
    assert client.get(reverse("governance:report", args=[version.pk])).context["validation"].goals["complexity"] > 0
