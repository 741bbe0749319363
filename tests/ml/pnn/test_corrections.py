from datetime import date

import polars as pl
import pytest

from ml.categories import DEFAULT_CATEGORIES
from ml.enrichment.enrich import enrich
from ml.pnn.classifier import Classifier
from ml.simulator.simulate import simulate
from ml.starter import starter_rows
from tests.ml.pnn.statements import rows

FUEL = ("VISA PURCHASE AMPOL 4471 PENRITH", -8_250)
CORRECTION = ("EFTPOS AMPOL 1020 KATOOMBA", -2_100, "PERSONAL")


def test_one_own_label_carries_the_counterparty_against_a_sure_starter(starter):
    before, after = (starter.predict(rows(FUEL), own=own) for own in (None, rows(CORRECTION)))
    assert (before.category[0], after.category[0]) == ("VEHICLE_TRAVEL", "PERSONAL")
    assert min(before.confidence[0], after.confidence[0]) > 0.95


def test_it_does_not_carry_other_customers_or_counterparties(starter):
    asked = pl.concat([rows(FUEL, customer="other"), rows(("VISA PURCHASE BP 1020 KATOOMBA", -2_100))])
    assert starter.predict(asked, own=rows(CORRECTION)).category.to_list() == ["VEHICLE_TRAVEL"] * 2


def test_a_label_on_a_lenders_advance_does_not_carry_its_repayments(starter):
    asked = rows(("DIRECT CREDIT PROSPA 5521", 3_000_000), ("DIRECT DEBIT PROSPA 5521", -41_000))
    prediction = starter.predict(asked, own=rows(("DIRECT CREDIT PROSPA 17", 2_000_000, "OTHER")))
    assert prediction.category.to_list() == ["OTHER", "LOAN_REPAYMENT"]


def test_own_labels_that_disagree_leave_the_choice_to_the_vote(starter):
    own = rows(("EFTPOS AMPOL 9 LEURA", -7_000, "VEHICLE_TRAVEL"), CORRECTION)
    assert starter.predict(rows(FUEL), own=own).category[0] == "VEHICLE_TRAVEL"


def test_an_own_label_may_name_a_category_that_the_model_lacks(starter):
    asked = rows(FUEL, ("REFUND AMPOL 4471 PENRITH", 8_250))
    prediction = starter.predict(asked, own=starter.own_bank(rows((*CORRECTION[:2], "GENERATOR"))))
    assert prediction.categories == (*starter.categories, "GENERATOR")
    assert prediction.category[0] == "GENERATOR"
    assert prediction.probabilities[1, -1] == 0


def test_labels_given_now_replace_those_that_the_model_was_trained_on(model, labelled):
    asked = labelled.filter(description="ALDERNEY WHOLESALE")
    assert model.predict(asked).category[0] == "STOCK"
    assert model.predict(asked, own=asked.with_columns(category=pl.lit("RENT"))).category[0] == "RENT"
    assert not [found for found in model.explain(asked, own=asked.clear())[0].evidence if found.bank == "own"]


@pytest.mark.slow
def test_a_few_corrections_teach_other_customers_and_cost_the_starter_nothing(starter):
    taught = [(f"OSKO PAYMENT FROM KESTREL BAY PTY LTD {n}", 120_000 + n, "FUNDING") for n in range(3)]
    training = pl.concat([starter_rows(), rows(*taught, CORRECTION)], how="diagonal_relaxed")
    model = Classifier.fit(training, directions={spec.code: spec.direction for spec in DEFAULT_CATEGORIES})

    asked = rows(("DIRECT CREDIT KESTREL BAY PTY LTD 77", 90_000), FUEL, customer="other")
    assert starter.predict(asked).category[0] != "FUNDING"
    assert model.predict(asked).category.to_list() == ["FUNDING", "VEHICLE_TRAVEL"]
    unseen = enrich(simulate(customers=8, months=2, seed=5, end=date(2026, 9, 30), simple=True).rows)
    before, after = ((each.predict(unseen).category == unseen["category"]).mean() for each in (starter, model))
    assert after == pytest.approx(before, abs=0.02)
