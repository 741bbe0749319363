"""One contract for every attribution method."""

import math

import numpy as np
import polars as pl
import pytest
import shap

from ml.explainers.attribution import METHODS, AttributionInputs
from ml.explainers.differences import contrast
from ml.explainers.faithfulness import measure_faithfulness
from ml.explainers.perturbation import swapped
from ml.pnn.shapley import coalitions_of
from ml.starter import starter_rows

ROWS = [("DIRECT CREDIT PROSPA ADVANCE 77120", 2_500_000), ("", 4_210)]


@pytest.fixture
def question_of(query_of):
    def make(row, baseline_rows=6):
        query = query_of(row)
        baseline = starter_rows().filter(pl.col("amount") > 0).head(baseline_rows)
        return AttributionInputs(query, query.predict().category[0], baseline)

    return make


@pytest.mark.parametrize("row", ROWS, ids=["a loan", "no description"])
@pytest.mark.parametrize("method", METHODS)
def test_a_method_accounts_for_the_probability_and_answers_the_same_twice(method, row, question_of):
    question = question_of(row)
    answer = METHODS[method](question)

    assert answer == METHODS[method](question)
    assert tuple(answer.groups) == question.groups
    assert all(map(math.isfinite, [answer.baseline, *answer.groups.values()]))
    assert answer.probability == pytest.approx(question.query.predict().confidence[0])
    assert abs(answer.residual) < (0.35 if method == "lime" else 1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_a_method_credits_what_a_lender_wrote_above_the_day_and_the_bank(method, question_of):
    groups = METHODS[method](question_of(ROWS[0])).groups
    assert groups["description"] + groups["enrichment"] > 5 * max(abs(groups["date"]), abs(groups["bank"]))


def test_the_exact_values_equal_those_of_shaps_exact_explainer_on_the_same_game(question_of):
    question = question_of(ROWS[0])
    (game,), players = question.query.games(), len(question.groups)
    explainer = shap.explainers.Exact(lambda kept: game.value(kept)[0, :, question.column], np.zeros((1, players)))
    theirs, ours = explainer(np.ones((1, players)), silent=True), METHODS["exact"](question)

    assert [*ours.groups.values()] == pytest.approx(theirs.values[0], abs=1e-5)
    assert ours.baseline == pytest.approx(theirs.base_values[0], abs=1e-5)


def test_kernel_shap_gives_the_shapley_values_of_swapping_in_the_baseline(question_of):
    question = question_of(ROWS[0])
    coalitions, shares = coalitions_of(len(question.groups))
    enumerated = shares @ swapped(question.query, question.baseline, coalitions)[:, question.column]
    assert [*METHODS["shap"](question).groups.values()] == pytest.approx(enumerated, abs=1e-5)


def test_a_contrast_credits_only_the_groups_in_which_two_rows_differ(query_of):
    found = contrast(query_of(("CHEQUE DEPOSIT", 50_000), ("DIRECT CREDIT PROSPA ADVANCE", 50_000)))

    assert (found.first, found.second) == ("INCOME_CHEQUE", "FUNDING")
    assert sum(found.groups.values()) == pytest.approx(found.end - found.start)
    assert {group for group, value in found.groups.items() if abs(value) > 1e-6} == {"description", "enrichment"}


def test_judging_tells_a_faithful_method_from_one_that_has_it_backwards(question_of, monkeypatch):
    def backwards(question):
        right = METHODS["exact"](question)
        return question.answer(baseline=right.baseline, values=[-value for value in right.groups.values()])

    monkeypatch.setattr("ml.explainers.faithfulness.METHODS", {"exact": METHODS["exact"], "backwards": backwards})
    found = measure_faithfulness([question_of(ROWS[0])])

    exact, wrong = found["methods"]
    assert exact["fidelity_removed"] > 0.6 > -0.6 > wrong["fidelity_removed"]
    assert exact["stability"] > 0.95
    assert found["pairs"][0]["agreement"] == pytest.approx(-1)
