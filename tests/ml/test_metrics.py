import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics as reference

from ml import metrics

NAMES = st.sampled_from("abcd")


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
@given(st.lists(st.tuples(NAMES, NAMES), min_size=1, max_size=30))
def test_figures_equal_scikit_learns(pairs):
    truth, predicted = map(list, zip(*pairs, strict=True))
    table = metrics.confusion(truth, predicted)
    assert (table.counts == reference.confusion_matrix(truth, predicted)).all()
    assert table.accuracy == metrics.accuracy(truth, predicted) == reference.accuracy_score(truth, predicted)
    assert table.kappa == pytest.approx(reference.cohen_kappa_score(truth, predicted, replace_undefined_by=0.0))
    assert table.macro_f1 == pytest.approx(reference.f1_score(truth, predicted, labels=[*{*truth}], average="macro"))
    expected = reference.precision_recall_fscore_support(truth, predicted, zero_division=0)
    for name, column in zip(("precision", "recall", "f1", "support"), expected, strict=True):
        assert [getattr(figures, name) for figures in table.per_category] == pytest.approx(column)


def test_grouped_rows_count_as_many():
    table = metrics.confusion(["a", "a"], ["a", "b"], counts=[3, 1], categories=["b"])
    assert (table.categories, table.counts.tolist()) == (("b", "a"), [[0, 0], [1, 3]])


def test_auto95_accepts_rows_of_equal_confidence_together():
    right = [True] * 19 + [False] * 3
    assert metrics.auto95(right, [0.9] * 18 + [0.8] * 2 + [0.7] * 2) == 20 / 22
    assert metrics.auto95(right, [0.9] * 18 + [0.8] * 4) == 18 / 22
    assert metrics.auto95(right, [0.9] * 22) == 0


def test_calibration_error_weighs_each_band_by_its_rows():
    assert metrics.calibration_error([1, 1, 0, 1], [1.0, 0.9, 0.95, 0.55]) == pytest.approx((0.85 + 0.45) / 4)


@pytest.mark.parametrize(("successes", "trials"), [(0, 5), (7, 9), (300, 300)])
def test_intervals_are_wilsons(successes, trials):
    expected = binomtest(successes, trials).proportion_ci(method="wilson")
    assert metrics.wilson_interval(successes, trials) == pytest.approx((expected.low, expected.high))


def test_no_rows_give_zeros_and_no_nan():
    assert json.loads(json.dumps(metrics.summary([], [], []), allow_nan=False))["accuracy"] == 0


def test_a_weight_counts_as_that_many_rows():
    random = np.random.default_rng(0)
    right, confidence, weights = random.random(60) < 0.9, random.random(60), random.integers(1, 5, 60)
    repeated = np.repeat(right, weights), np.repeat(confidence, weights)
    for measure in (metrics.calibration_error, metrics.auto95, metrics.coverage):
        assert np.allclose(measure(right, confidence, weights=weights / 8), measure(*repeated))


def test_a_summary_counts_rows_by_their_weights():
    figures = metrics.summary(["A"] * 5, ["A", "A", "B", "B", "B"], [0.9] * 5, weights=[1, 0.25, 0.25, 0.25, 0.25])
    assert (figures["rows"], figures["accuracy"], figures["calibration"][0]["rows"]) == (2, 0.625, 2)
