"""Noisy tables whose fraud follows a known rule, for checking that a search finds it again."""

from typing import NamedTuple

import numpy as np
import polars as pl

from ml.symbolic.evaluator import Evaluator, Flags
from ml.symbolic.parser import parse

# Each rule flags about 0.5% of the rows.
PLANTED = {
    "night": 'amount > 1000 and hour < 5 and channel is "online"',
    "seasonal": "amount > 2500 and sin(0.21 * day) > 0.8",
    "shifted season": "amount > 2500 and sin(0.0861 * day + 1) > 0.8",
    "ratio": "amount / balance > 3 and age < 45",
    "product": "amount * velocity > 40000",
    "weighted sum": "amount + 400 * velocity > 4500 and hour > 20",
    "two ways": '(amount > 4000 and channel is "atm") or (velocity > 7 and age < 90)',
}
NOISE = 0.05


class Planted(NamedTuple):
    table: pl.DataFrame
    labels: Flags
    truth: Flags


def plant(rule: str, *, rows: int, seed: int) -> Planted:
    """The labels miss one fraud in twenty, and wrongly mark as many innocent rows."""
    random = np.random.default_rng(seed)
    table = pl.DataFrame(
        {
            "amount": random.lognormal(5, 1.5, rows).round(2),
            "balance": random.lognormal(7, 1.3, rows).round(2),
            "day": random.integers(365, size=rows),
            "hour": random.integers(24, size=rows),
            "age": random.integers(720, size=rows),
            "velocity": random.poisson(3.3, rows),
            "channel": random.choice(["card", "online", "atm", "branch"], rows),
            **{f"noise_{index}": random.normal(size=rows) for index in range(4)},
        }
    )
    truth = Evaluator(table).truth(parse(rule, numbers=table.drop("channel").columns, texts=["channel"]))
    flipped = random.random(rows) < np.where(truth, NOISE, NOISE * truth.mean())
    return Planted(table, truth ^ flipped, truth)
