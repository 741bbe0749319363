from math import log

import polars as pl
import pytest

from ml.simulator.reviewers import simulate_decisions
from ml.trials import arm_outcomes, best_arm

ARMS = range(3)


def best(measure, **options):
    return best_arm(arm_outcomes(simulate_decisions(arms=3, **options), ARMS, measure), measure)


def test_a_planted_effect_is_found_in_the_right_arm():
    assert best("agreement", items=1500, seed=0, agreement={1: 0.1}) == 1
    assert best("time", items=600, seed=0, time={1: 0.8, 2: 0.6}) == 2
    assert best("time", items=600, seed=0, time={1: 1.4, 2: 1.4}) == 0


@pytest.mark.parametrize("measure", ["agreement", "time"])
def test_no_effect_is_called_one_at_most_one_time_in_twenty(measure):
    assert sum(best(measure, items=150, seed=seed) is not None for seed in range(200)) <= 10


def test_a_slow_reviewer_who_got_more_of_one_arm_does_not_count_against_it():
    decisions = simulate_decisions(items=2000, arms=2, seed=1, reviewers=2).with_row_index()
    is_slow = pl.col("reviewer") == 0
    lopsided = decisions.filter((is_slow == (pl.col("arm") == 1)) | (pl.col("index") % 5 == 0))
    baseline, other = arm_outcomes(
        lopsided.with_columns(pl.col("seconds") * pl.when(is_slow).then(50).otherwise(1)), [0, 1], "time"
    ).values()
    assert other.mean - baseline.mean > log(2)
    assert -0.3 < other.effect.low < 0 < other.effect.high < 0.3


def test_only_wrong_suggestions_can_mislead_and_no_errors_is_not_certainty():
    decisions = simulate_decisions(items=400, arms=2, seed=2)
    obedient = decisions.with_columns(answer=pl.when(arm=1).then("suggested").otherwise("settled"))
    misled = arm_outcomes(obedient, [0, 1], "misled")
    assert [one.mean for one in misled.values()] == [0, 1]
    assert sum(one.decisions for one in misled.values()) == len(decisions.filter(suggested="wrong"))
    effect = arm_outcomes(decisions.with_columns(answer="settled"), [0, 1], "agreement")[1].effect
    assert effect.low < effect.value == 0 < effect.high
    assert arm_outcomes(decisions.head(12), [0, 1], "time")[1].effect is None
