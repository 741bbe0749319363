"""How far the figures could move once the unreviewed rows are put right.

A model that is wrong about one of a payer's rows is usually wrong about them all. So each draw picks one random number
for each payer, and reads all of that payer's rows against it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lending.cashflow.analysis import Analysis
from lending.cashflow.books import CREDIT, UNREVIEWED
from lending.cashflow.flows import FLOW, Flow
from lending.cashflow.trends import Floats

DRAWS = 1000
# Smaller payers than these are so many, and so small, that their errors average out. They count at their mean.
MOST_PAYERS_DRAWN = 300
STEPS = 200
HELD = 0.9
# A model is surer than it should be about a business that it has not met. Unsoftened, the range of profit only just
# held nine times in ten, on businesses from the simulator that the starter model learns from.
SOFTENING = 1.2

IN_DOUBT = UNREVIEWED & ~pl.col("settled") & (pl.col("amount") != 0)

# The figures that a row can move: totals over the period, and the yearly cost of debts.
EFFECTS = ("revenue", "profit", "surplus", "debt_cost")
# What a row may turn out to be. A debit of no known role counts as operating, and a credit of none as neutral.
_OUTCOMES = (Flow.REVENUE, Flow.OPERATING, Flow.TAX, Flow.DRAWINGS, Flow.DEBT_SERVICE)


class Range(NamedTuple):
    low: float
    high: float


@dataclass(frozen=True)
class Uncertainty:
    """Changes from the figures as they stand, with `EFFECTS` along the last axis.

    `payers` has `payer`, `money_in`, `rows`, `is_mixed`, `example` (its largest row) and `amount` for those drawn.
    `outcomes[payer, step]` is a payer's change at each of `STEPS` equally likely steps.
    `draws` are whole cases.
    """

    payers: pl.DataFrame
    outcomes: Floats
    draws: Floats
    unreviewed: int


def estimate_uncertainty(analysis: Analysis) -> Uncertainty:
    rows = analysis.rows.filter(IN_DOUBT)
    rows = rows.with_columns(money_in=CREDIT).sort("money_in", "payer", "id")
    group = rows.select(pl.struct("money_in", "payer").rle_id()).to_series().to_numpy().astype(np.int64)
    standing = np.select([rows["flow"].eq(flow).to_numpy() for flow in _OUTCOMES], range(len(_OUTCOMES)), -1)
    chances = _chances(rows, analysis, standing)
    effects = _effects(rows, analysis)
    changes = effects - effects[np.arange(len(rows)), standing][:, None]

    count = int(group.max(initial=-1)) + 1
    stake = np.bincount(group, np.sqrt((chances * (changes**2).sum(-1)).sum(-1)), count)
    drawn = np.argsort(-stake, kind="stable")[: min(MOST_PAYERS_DRAWN, np.count_nonzero(stake))]
    place = np.full(count, -1)
    place[drawn] = np.arange(len(drawn))
    is_drawn = place[group] >= 0
    outcomes = _by_step(place[group][is_drawn], chances[is_drawn], changes[is_drawn], len(drawn))
    rest = np.einsum("ro,roe->e", chances[~is_drawn], changes[~is_drawn])

    # Each payer's steps are dealt out evenly and then shuffled, which gives steadier ranges than free draws.
    steps = np.random.default_rng(0).permuted(np.tile(np.arange(DRAWS) % STEPS, (len(drawn), 1)), axis=1)
    draws = sum((outcome[step] for outcome, step in zip(outcomes, steps, strict=True)), np.tile(rest, (DRAWS, 1)))
    payers = (
        rows.with_columns(place=place[group])
        .filter(pl.col("place") >= 0)
        .group_by("place")
        .agg(
            pl.col("payer", "money_in").first(),
            rows=pl.len(),
            is_mixed=pl.col("category").n_unique() > 1,
            example=pl.col("id").get(pl.col("amount").abs().arg_max()),
            amount=pl.col("amount").sum(),
        )
        .sort("place")
        .drop("place")
    )
    return Uncertainty(payers, outcomes, draws, len(rows))


def _chances(rows: pl.DataFrame, analysis: Analysis, standing: NDArray[np.int64]) -> Floats:
    """Each row's chance of each of `_OUTCOMES`, and lastly of counting in nothing."""
    roles = analysis.books.roles
    stated = rows["probabilities"].replace("", None).str.json_decode(pl.Struct(dict.fromkeys(roles, pl.Float64)))
    by_category = np.nan_to_num(stated.struct.unnest().to_numpy().reshape(len(rows), len(roles)))
    outcome = [_OUTCOMES.index(Flow(role)) if role in _OUTCOMES else -1 for role in roles.values()]
    chances = by_category @ np.eye(len(_OUTCOMES) + 1)[outcome]
    # Only the likeliest few categories are stored. What is left over goes to the row's standing outcome.
    chances[np.arange(len(rows)), standing] += np.maximum(1 - chances.sum(1), 0)
    chances **= 1 / SOFTENING
    return np.asarray(chances / chances.sum(1, keepdims=True))


def _effects(rows: pl.DataFrame, analysis: Analysis) -> Floats:
    """What each row would add to each of `EFFECTS` under each outcome."""
    adjustments = analysis.request.adjustments
    repayments = set(analysis.rows.filter(FLOW.eq(Flow.DEBT_SERVICE))["id"])
    known_cost = dict.fromkeys(repayments, 0.0)  # One that is in no position has added nothing to the debts.
    for position in analysis.positions:
        own = repayments.intersection(position.rows)
        cost = 0 if position.lender in adjustments.refinanced else position.yearly_cost
        known_cost |= {row: cost / len(own) for row in own}
    yearly = pl.col("amount").clip(upper_bound=0) * (-365 / analysis.coverage.length)
    money_in, money_out, counted, debt_cost = (
        rows.select(
            money_in=pl.col("amount").clip(lower_bound=0),
            money_out=pl.col("amount").clip(upper_bound=0),
            counted=~pl.col("one_off"),
            debt_cost=pl.col("id").replace_strict(known_cost, default=yearly, return_dtype=pl.Float64),
        )
        .to_numpy()
        .astype(float)
        .T
    )
    effects = np.zeros((len(rows), len(_OUTCOMES) + 1, len(EFFECTS)))
    effects[:, 0, :3] = np.column_stack([money_in, money_in, money_in * counted])
    effects[:, 1, 1] = money_out
    effects[:, 1:4, 2] = np.outer(money_out * counted, [1, 1, 1 - adjustments.drawings_added_back])
    effects[:, 4, 3] = debt_cost
    return effects


def _by_step(payer: NDArray[np.int64], chances: Floats, changes: Floats, payers: int) -> Floats:
    """Lays each row's outcomes end to end over the steps, each as wide as it is likely, and sums them by payer."""
    starts = np.rint((chances.cumsum(1) - chances) * STEPS).astype(np.int64) + payer[:, None] * (STEPS + 1)
    jumps = np.diff(changes, axis=1, prepend=0)
    tables = [np.bincount(starts.ravel(), jump.ravel(), payers * (STEPS + 1)) for jump in np.moveaxis(jumps, -1, 0)]
    return np.stack(tables, -1).reshape(payers, STEPS + 1, len(EFFECTS)).cumsum(1)[:, :STEPS]


def find_ranges(analysis: Analysis, doubt: Uncertainty) -> dict[str, Range]:
    """The 90% ranges of revenue, profit and cover, where they are known and in doubt. Each holds its own figure."""
    revenue, profit, surplus, debt_cost = doubt.draws.T
    drawn = {
        "true_revenue": (analysis.value("true_revenue") or 0) + revenue,
        "profit": (analysis.value("profit") or 0) + profit,
    }
    if analysis.value("debt_service_cover") is not None:
        loan = analysis.request.loan
        cost = (analysis.value("yearly_debt_cost") or 0) + (loan.yearly_cost if loan else 0) + debt_cost
        yearly_surplus = (analysis.value("yearly_surplus") or 0) + surplus * 365 / analysis.coverage.length
        drawn["debt_service_cover"] = np.floor(100 * yearly_surplus / np.maximum(cost, 100)) / 100
    ranges = {}
    for key, values in drawn.items():
        if (value := analysis.value(key)) is not None and doubt.unreviewed:
            low, high = np.quantile(values, [(1 - HELD) / 2, (1 + HELD) / 2], method="nearest")
            digits = 2 if isinstance(value, float) else None
            ranges[key] = Range(min(value, round(float(low), digits)), max(value, round(float(high), digits)))
    return ranges
