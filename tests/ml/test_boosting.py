import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from core.errors import InputError
from lending.scoring import challenger as credit
from lending.scoring.features import FEATURES
from ml.boosting import training
from ml.boosting.fair_training import measurable_groups, odds_gap, refit_fairly
from ml.boosting.model import BoostedModel, probability
from ml.boosting.reasons import reasons_for
from ml.boosting.training import fit_boosted
from ml.symbolic.results import measure
from ml.symbolic.signals import SIGNALS
from transactions.alerts import challenger as fraud


def payments(seed, rows=1500):
    random = np.random.default_rng(seed)
    table = pl.DataFrame(
        {
            "amount": random.random(rows),
            "channel": random.choice(["ATM", "card", "osko"], rows),
            "noise": random.random(rows),
        }
    )
    return table, ((table["amount"] > 0.7) & (table["channel"] == "ATM")).to_numpy()


@pytest.fixture(scope="module")
def model():
    return BoostedModel.from_bytes(fit_boosted(*payments(0)).model.to_bytes())


def test_a_stored_model_finds_the_pattern_however_its_text_is_spelled(model):
    table, labels = payments(1)
    assert measure(model.flags(table.with_columns(" " + pl.col("channel").str.to_lowercase())), labels).f1 > 0.97
    assert list(model.importance())[-1] == "noise"
    assert sum(model.importance().values()) == pytest.approx(1)


def test_contributions_add_up_to_the_score_with_blanks_and_new_text(model):
    model = replace(model, offset=-2.0)
    rows = pl.DataFrame({"amount": [0.9, None, 0.9], "channel": ["ATM", "ATM", "cheque"], "noise": None})
    values, baseline, residual = model.explain(rows)
    assert baseline + values.sum_horizontal().to_numpy() == pytest.approx(model.log_odds(rows), abs=1e-6)
    assert residual < 1e-6
    assert values["channel"][0] > 0 > values["channel"][2]


def test_reasons_sum_their_columns_and_name_the_one_that_led():
    concepts = {"Size": ("a", "b", "c"), "Payee": ("d",), "Timing": ("e",)}
    reasons = reasons_for({"a": 1.0, "b": 1.5, "c": -1.8, "d": -3.0, "e": 0.01}, concepts, str.upper)
    assert [(one.concept, one.effect, one.fact) for one in reasons] == [
        ("Payee", "lowers the odds 20 times", "D"),
        ("Size", "raises the odds 2.0 times", "B"),
    ]


@pytest.mark.parametrize(("concepts", "features"), [(fraud.CONCEPTS, SIGNALS), (credit.CONCEPTS, FEATURES)])
def test_every_feature_is_in_exactly_one_concept(concepts, features):
    assert sorted(name for names in concepts.values() for name in names) == sorted(features)


def test_a_monotone_column_never_lowers_the_risk_even_where_the_labels_dip():
    amount = np.linspace(0, 1, 600)
    table, labels = pl.DataFrame({"amount": amount}), ((amount > 0.3) & (amount < 0.5)) | (amount > 0.7)
    free, monotone = (fit_boosted(table, labels, monotone=way).model.log_odds(table) for way in (None, {"amount": 1}))
    assert np.diff(free).min() < 0 <= np.diff(monotone).min()
    assert monotone[-1] > monotone[0]


def test_probabilities_stay_true_when_the_negatives_are_sampled(monkeypatch):
    monkeypatch.setattr(training, "MAX_NEGATIVES", 500)
    table, _ = payments(2, rows=4000)
    labels = np.random.default_rng(3).random(4000) < 0.1 * table["amount"].to_numpy()
    assert probability(fit_boosted(table, labels).model.log_odds(table)).mean() == pytest.approx(labels.mean(), rel=0.2)


def applicants(seed, rows):
    """One group defaults more, and a postcode gives it away."""
    random = np.random.default_rng(seed)
    group, cover = random.random(rows) < 0.5, random.normal(size=rows)
    table = pl.DataFrame({"cover": cover, "postcode": group + random.normal(size=rows) / 5})
    labels = random.random(rows) < probability(-2 * cover + 3 * group - 1.5)
    return table, labels, pl.Series(np.where(group, "a", "b"))


@pytest.mark.slow
def test_a_fair_fit_narrows_the_gap_on_new_rows_and_stays_useful():
    table, labels, groups = applicants(0, 1500)
    plain = fit_boosted(table, labels, threshold=0)
    fair = refit_fairly(plain, groups.scatter(range(5), None), limit=0.1)
    table, labels, groups = applicants(1, 5000)
    assert odds_gap(plain.model.flags(table), labels, groups) > 0.2
    assert odds_gap(fair.flags(table), labels, groups) < 0.13
    assert (fair.flags(table) == labels).mean() > 0.72


def test_groups_too_small_for_an_error_rate_are_exempt():
    labels, groups = np.arange(46) % 2 == 0, pl.Series(["a"] * 20 + ["b"] * 20 + ["c"] * 6)
    assert measurable_groups(groups, labels).null_count() == 6
    with pytest.raises(InputError, match="needs two groups"):
        measurable_groups(groups[10:], labels[10:])


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="It reads the Linux loader's table.")
def test_lightgbm_uses_the_openmp_of_torch_and_not_the_systems():
    script = "import ml.boosting.library; print(open('/proc/self/maps').read())"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    runtimes = {path for path in loaded if path.endswith("/libgomp.so.1") or "/libgomp.so.1." in path}
    assert ["site-packages/torch" in path for path in runtimes] == [True]
