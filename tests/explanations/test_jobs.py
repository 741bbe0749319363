import csv
import io
import json

import polars as pl
import pytest

from core.jobs.models import Job
from core.jobs.runner import run_in_process
from explanations.models import AttributionComparison, StoredExplanation, Study
from ml.starter import starter_rows
from tests.factories import import_simulated, run_jobs
from transactions.learning.models import Comparison
from transactions.ledger.labels import label_locked, lock
from transactions.ledger.models import Action, Transaction


def test_the_other_methods_run_as_a_job_and_give_the_same_answer_again(rows, bookkeeper, api_of, client_of):
    api, url, answers = api_of(bookkeeper), f"/api/v1/transactions/{rows[5].pk}/methods/?baseline=customer", []
    assert api.get(url).json()["result"] is None
    for _ in range(2):
        assert api.post(url).status_code == 202
        run_jobs()
        answers.append(api.get(url).json()["result"])

    assert answers[0] == answers[1]
    assert (answers[0]["category"], answers[0]["baseline_rows"]) == ("GAMBLING", 4)
    assert "sportsbet" not in json.dumps(AttributionComparison.objects.get().result).lower()
    assert (
        "Integrated Gradients"
        in client_of(bookkeeper).get(f"/transactions/{rows[5].pk}/methods/?baseline=customer").text
    )


def test_rows_explained_in_bulk_read_back_as_they_do_one_by_one(rows, give, customer, bookkeeper, api_of):
    give([rows[2]], "RENT")
    api = api_of(bookkeeper)
    assert api.post("/api/v1/explanations/", {"customer": customer.pk}).status_code == 202
    run_jobs()

    stored = api.get("/api/v1/explanations/", {"customer": customer.pk}).json()["results"]
    assert [each["id"] for each in stored] == [row.pk for row in rows]
    for each in stored:
        single = api.get(f"/api/v1/transactions/{each['id']}/explanation/").json()
        assert each["reason"] == single["in_force"]["bookkeeper"]
        assert each["groups"] == pytest.approx(single["groups"], abs=1e-6)
        assert [word["word"] for word in each["words"]] == [word["word"] for word in single["words"]]
    assert "zorblat" not in json.dumps([*StoredExplanation.objects.values_list("explanation")]).lower()


def test_bulk_explanations_are_exported_and_only_to_those_who_may_see_them(
    rows, customer, make_user, client_of, api_of
):
    url, stranger = f"/customers/{customer.pk}/explanations/", make_user("bookkeeper", "stranger")
    client = client_of(customer.created_by)
    client.post(url)
    run_jobs()

    table = list(csv.DictReader(io.StringIO(client.get(f"{url}?export=csv").getvalue().decode("utf-8-sig"))))
    assert [line["amount"] for line in table[:2]] == ["612.40", "25000.00"]
    assert "7 of 7" in client.get(url).text
    assert client_of(stranger).get(url).status_code == 404
    assert api_of(stranger).get("/api/v1/explanations/").json()["results"] == []
    assert api_of(stranger).post("/api/v1/explanations/", {"customer": customer.pk}).status_code == 400


def test_judging_the_methods_is_shown_on_its_page(rows, analyst, client_of, monkeypatch):
    monkeypatch.setattr("explanations.run_studies.EVALUATED_ROWS", 1)
    client_of(analyst).post("/evidence/methods/")
    run_jobs()
    assert "Exact Shapley and LIME" in client_of(analyst).get("/evidence/methods/").text


def test_a_feature_study_without_labels_says_what_it_needs(rows, analyst, api_of):
    study = api_of(analyst).post("/api/v1/studies/", {"kind": "features"}, format="json").json()
    run_in_process(Job.objects.all())

    assert "Review more transactions" in Job.objects.get(pk=study["job"]).message
    assert api_of(analyst).post(f"/api/v1/studies/{study['id']}/train/").status_code == 400


@pytest.mark.slow
def test_a_feature_study_proposes_a_set_that_one_click_trains_and_compares(installed, analyst, client_of, monkeypatch):
    monkeypatch.setattr("transactions.learning.training.starter_rows", lambda: starter_rows().head(100))
    monkeypatch.setattr("explanations.run_studies.groups_of", lambda _: ("description", "bank"))
    (business,) = import_simulated(months=2)
    truth = business.rows.select("id", given=pl.col("category"))
    label_locked(lock(Transaction.objects.all()).join(truth, on="id"), by=analyst, kind=Action.Kind.IMPORT)
    client = client_of(analyst)
    client.post("/evidence/features/")
    run_jobs()
    study = Study.objects.get()
    assert study.result["groups"][0]["group"] == "description"

    Study.objects.update(result=study.result | {"proposed": ["description"]})
    assert "1 of the 2 groups is enough" in client.get("/evidence/features/").text
    client.post(f"/evidence/studies/{study.pk}/train/")
    run_jobs()
    comparison = Comparison.objects.get()
    assert (comparison.old, comparison.new.settings["groups"]) == (installed, ["description"])
    assert comparison.new.status == "candidate"
