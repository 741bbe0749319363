import numpy as np
import polars as pl

from ml.explainers.importance import AblationResult, importance
from ml.explainers.weaknesses import suspect_labels, worst_slices
from ml.pnn.classifier import Classifier

COLUMNS = ["bank", "channel", "industry"]


def noise(rows=4000):
    random = np.random.default_rng(0)
    return pl.DataFrame({name: random.integers(6, size=rows) for name in COLUMNS} | {"luck": random.random(rows)})


def test_a_planted_weak_slice_is_found_once():
    weak = (pl.col("bank") == 2) & (pl.col("channel") == 4)
    found = worst_slices(noise().with_columns(right=pl.col("luck") > pl.when(weak).then(0.7).otherwise(0.05)), COLUMNS)
    assert [each.values for each in found] == [{"bank": 2, "channel": 4}]


def test_mistakes_at_random_make_no_slice():
    assert worst_slices(noise().with_columns(right=pl.col("luck") > 0.1), COLUMNS) == []
    assert worst_slices(noise().with_columns(right=True), COLUMNS) == []


def test_a_slip_is_suspected_but_a_customers_own_habit_is_not():
    labels = [
        *[(1, "RENT")] * 4,
        (1, "WAGES"),
        *[(customer, "RENT") for customer in (2, 3, 4)],
        *[(5, "SUPPLIERS")] * 4,
    ]
    rows = pl.DataFrame(labels, schema=["customer", "category"], orient="row").with_row_index("id")
    found = suspect_labels(rows.with_columns(party=7, amount=-100, predicted=pl.lit("RENT"), confidence=0.9))
    assert found.select("id", "suggested", "own", "others").rows() == [(4, "RENT", 4, 3)]


def test_importance_keeps_the_group_that_decides_and_drops_those_that_are_noise():
    random = np.random.default_rng(0)
    word = random.choice(["rent", "wages"], 240)
    rows = pl.DataFrame({"text": word, "category": word, "bank": random.choice(["a", "b"], 240)}).with_columns(
        customer=(pl.int_range(pl.len()) % 12).cast(pl.String),
        amount=-1000,
        date=pl.date(2026, 1, 1) + pl.duration(days=pl.int_range(pl.len())),
        label_id=pl.int_range(1, pl.len() + 1),
        **{name: pl.lit("") for name in ("counterparty", "kind", "channel", "tag", "recurrence", "industry")},
    )
    trial = AblationResult(lambda groups: Classifier.fit(rows[:180], groups=groups), rows[180:], rows[:180], rows)
    found = importance(trial, ["description", "bank"], progress=lambda *_: None)

    description, bank = found["groups"]
    assert found["proposed"] == ["description"]
    assert min(description["permutation"], description["ablation"], description["shapley"]) > 0.25
    assert max(bank["permutation"], bank["ablation"], bank["shapley"]) < 0.05


def test_many_rows_that_share_one_observation_make_no_slice():
    in_group = (pl.col("bank") == 2) & (pl.col("channel") == 4)
    rows = noise().with_columns(right=~in_group & (pl.col("luck") > 0.1))
    weights = rows.select(pl.when(in_group).then(1 / in_group.sum()).otherwise(1)).to_series()
    assert worst_slices(rows, COLUMNS)
    assert worst_slices(rows, COLUMNS, weights=weights) == []
