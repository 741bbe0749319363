import pytest
from django.urls import reverse

from core.errors import InputError
from core.jobs.models import Job
from core.jobs.runner import run_in_process
from ml.starter import starter_rows
from tests.factories import import_rows, import_simulated, run_jobs
from tests.labelling import give, pays_odd_payee, teach_odd_payee
from transactions.learning import datasets, shadow, tasks
from transactions.learning.classify import load_customer_context
from transactions.learning.comparisons import compare
from transactions.learning.held_out import held_out_predictions
from transactions.learning.live import classifier_of, live_classifier_version
from transactions.learning.models import Comparison, ModelVersion
from transactions.learning.training import train
from transactions.ledger.models import Category


@pytest.mark.slow
def test_a_candidate_learns_the_corrections_and_is_measured_honestly(installed, analyst, api_of, client_of):
    code, api = teach_odd_payee(by=analyst), api_of(analyst)
    assert api.post("/api/v1/models/", {}, format="json").status_code == 202
    run_jobs()
    candidate = ModelVersion.objects.get(number=2)
    assert (live_classifier_version(), candidate.status, candidate.owner) == (installed, "candidate", analyst)
    assert candidate.metrics["new_customers"] == {"rows": 8, "accuracy": 1}
    held_out = len(held_out_predictions(candidate))
    assert candidate.metrics["rows"] == held_out < candidate.dataset.rows

    api.post(f"/api/v1/models/{candidate.pk}/shadow/", {"on": True}, format="json")
    fresh = pays_odd_payee("Newcomer", times=3)
    tasks.classify_in_shadow.enqueue(by=None, statement=fresh[0].statement_id)
    run_jobs()
    give(fresh[:2], code, by=analyst)
    assert shadow.shadow_metrics(candidate) == {"rows": 3, "agreed": 0, "reviewed": 2, "right": 2, "live_right": 0}

    api.post("/api/v1/comparisons/", {"old": installed.pk, "new": candidate.pk}, format="json")
    run_jobs()
    comparison = Comparison.objects.latest("pk")
    # The starter gets the later rows right from each customer's own labels, but none of a new customer's.
    assert (comparison.figures["rows"], comparison.figures["fixed"], comparison.broken) == (held_out + 2, 8 + 2, [])
    assert comparison.figures["verdict"] == "unknown"
    assert compare(candidate, installed).figures["verdict"] == "worse"

    client = client_of(analyst)
    for page in (comparison, candidate, installed, candidate.dataset):
        assert client.get(page.get_absolute_url()).status_code == 200
    for name in ("held_out_rows", "shadow"):
        assert b"ZORBLAT" in client.get(reverse(f"learning:{name}", args=[candidate.pk]), follow=True).content
    for name in ("versions", "datasets", "train", "freeze", "import_dataset"):
        assert client.get(reverse(f"learning:{name}")).status_code == 200
    with pytest.raises(InputError, match="learned from it"):
        datasets.discard(candidate.dataset, by=analyst)


def test_three_odd_labels_give_a_model_that_has_forgotten_nothing(customer, analyst):
    novel = Category.objects.create(code="ROYALTIES", name="Royalties", direction="out", role="operating")
    odd = [("2026-03-01", "-1.00", ""), ("2026-03-02", "-9000000000.00", "X"), ("2026-03-03", "-2.00", "???")]
    give(import_rows(customer, odd), novel.code, by=analyst)
    version = train(datasets.freeze(by=analyst), by=analyst, groups=["description", "enrichment", "amount"])
    model = classifier_of(version)
    assert (version.metrics, model.groups) == ({}, ("description", "enrichment", "amount"))
    assert novel.code in model.categories

    (other,) = import_simulated(months=1)
    rows = (
        load_customer_context([other.customer.pk])
        .history.drop("category")
        .join(other.rows.select("id", "category"), on="id")
    )
    assert (model.predict(rows).category == rows["category"]).mean() > 0.75


def test_training_with_no_labels_fails_in_words(installed, analyst):
    job = tasks.start_training(by=analyst)
    run_in_process(Job.objects.all())
    job.refresh_from_db()
    assert (job.status, job.message.split(".")[0]) == ("failed", "There are no labels to freeze")


@pytest.mark.slow
def test_a_held_out_group_is_measured_on_all_its_rows_and_weighs_one(installed, analyst, monkeypatch):
    monkeypatch.setattr("transactions.learning.training.starter_rows", lambda: starter_rows(customers=10))
    monkeypatch.setattr("transactions.learning.training.MIN_TEST_JUDGEMENTS", 1)
    for number in range(5):
        give(pays_odd_payee(f"Firm {number} Pty Ltd", times=4), "RENT", by=analyst, kind="group")
    candidate = train(datasets.freeze(by=analyst, sample=False), by=analyst)
    assert (len(held_out_predictions(candidate)), candidate.metrics["rows"]) == (4, 1)
    assert compare(installed, candidate).figures["rows"] == 1
