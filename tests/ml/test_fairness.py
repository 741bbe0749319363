import numpy as np
import polars as pl
import pytest
from fairlearn import metrics as fairlearn

from ml import fairness


def outcomes(sizes, *, lean=0.0, seed=0):
    """The first group's scores are lowered by `lean`, though its members are as deserving as any."""
    random = np.random.default_rng(seed)
    group = np.repeat([f"group {number}" for number in range(len(sizes))], sizes)
    merit = random.random(len(group))
    score, deserved = np.clip(merit - lean * (group == "group 0"), 0, 1), random.random(len(group)) < merit
    columns = {"score": score, "confidence": score, "deserved": deserved, "came_true": deserved}
    return pl.DataFrame({"group": group, "selected": score >= 0.5, **columns})


@pytest.mark.parametrize("seed", range(3))
def test_the_figures_equal_fairlearns(seed):
    rows = outcomes([400, 250, 90], lean=0.1 * seed, seed=seed)
    given = rows["deserved"].to_numpy(), rows["selected"].to_numpy()
    found, groups = fairness.measure(rows), {"sensitive_features": rows["group"].to_numpy()}
    assert found.parity.value == pytest.approx(fairlearn.demographic_parity_difference(*given, **groups))
    assert found.parity_ratio == pytest.approx(fairlearn.demographic_parity_ratio(*given, **groups))
    assert found.odds.value == pytest.approx(fairlearn.equalized_odds_difference(*given, **groups))


def test_a_lean_is_a_breach_and_its_absence_a_pass():
    fair, unfair = (fairness.measure(outcomes([4000, 4000], lean=lean)) for lean in (0, 0.25))
    assert [gap.verdict(0.1) for gap in (fair.parity, fair.odds, fair.calibration)] == ["within"] * 3
    assert [gap.verdict(0.1) for gap in (unfair.parity, unfair.odds, unfair.calibration)] == ["breach"] * 3


def test_too_little_data_is_never_a_pass():
    small = fairness.measure(outcomes([4000, 12]))
    assert ([group.too_small for group in small.groups], small.parity, small.odds) == ([False, True], None, None)
    assert fairness.measure(outcomes([40, 40])).parity.verdict(0.1) == "unknown"
    assert fairness.measure(outcomes([4000, 4000]).with_columns(customer="group")).parity is None
    assert fairness.measure(outcomes([4000, 4000]).filter("deserved")).odds.verdict(0.1) == "unknown"


def test_a_cutoff_that_everybody_passes_closes_the_gap():
    everybody, half = fairness.at_cutoffs(outcomes([500, 500], lean=0.25), [0, 0.5])
    assert (everybody["selected"], everybody["parity"]) == (1, 0)
    assert half["parity"] == pytest.approx(0.25, abs=0.07)


def test_a_proxy_stands_out_and_a_feature_of_many_values_does_not():
    random = np.random.default_rng(0)
    group = random.integers(2, size=400)
    features = {"proxy": group + random.normal(0, 0.4, 400), "noise": random.integers(80, size=400).astype(str)}
    strengths = dict(fairness.proxies(pl.DataFrame(features), pl.Series(group).cast(pl.String)))
    assert strengths["proxy"] > 0.6
    assert strengths["noise"] < 0.25
