"""How far the figures could move once the unreviewed rows are put right.

A model that is wrong about one of a payer's rows is usually wrong about them all. So each draw picks one random number
for each payer, and reads all of that payer's rows against it. Payers that look alike often share that number.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lending.cashflow.analysis import DAYS_TO_FIRST_REPAYMENT, Analysis, deducted_drawings
from lending.cashflow.books import CREDIT, DEBIT, UNREVIEWED
from lending.cashflow.debt_positions import NAMES_A_LOAN
from lending.cashflow.flows import FLOW, GAMBLING, Flow
from lending.cashflow.owners import CASH_CATEGORY
from lending.cashflow.trends import Floats
from ml.behaviour.cadences import MONTHLY

DRAWS = 1000
# Smaller payers than these are so many, and so small, that their errors average out. They count at their mean.
MOST_PAYERS_DRAWN = 300
STEPS = 200
HELD = 0.9
# Version 1 of the arithmetic softened every probability by this power.
SOFTENING_IN_VERSION_1 = 1.2
# However sure its words sound, a row keeps this chance of each other outcome, shared over its payer's rows. So a large
# one-off is asked about, while a payer with a long record is not.
LEAST_CHANCE = 0.01
# How often a payer's error is drawn together with those of payers like it.
SHARED_ERRORS = 0.5
# `money_in_doubt` leaves out a row that is less likely than this to change.
NOTABLE_CHANCE = 0.02
_ALIKE = ("money_in", "flow", "kind", "tag")

IN_DOUBT = UNREVIEWED & ~pl.col("settled") & (pl.col("amount") != 0)

# The figures that a row can move: totals over the period, the yearly cost of debts, and then two counts.
MONEY_EFFECTS = ("revenue", "profit", "surplus", "debt_cost")
EFFECTS = (*MONEY_EFFECTS, "lenders", "new_advances")
# What a row may turn out to be. A debit of no known role counts as operating, and a credit of none as neutral.
_OUTCOMES = (Flow.REVENUE, Flow.OPERATING, Flow.TAX, Flow.DRAWINGS, Flow.DEBT_SERVICE, Flow.FUNDING)
_OF_A_CREDIT = [outcome in (Flow.REVENUE, Flow.FUNDING) for outcome in _OUTCOMES] + [True]
_OF_A_DEBIT = [not of_a_credit for of_a_credit in _OF_A_CREDIT[:-1]] + [True]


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
    # Version 1 of the arithmetic did not tell funding from credits that count in nothing.
    told_apart = _OUTCOMES if analysis.books.version >= 2 else _OUTCOMES[:-1]
    flows = rows.select(pl.when(_counts_as_tax(analysis)).then(pl.lit(Flow.TAX.value)).otherwise(FLOW.cast(pl.String)))
    standing = np.select([flows.to_series().eq(flow).to_numpy() for flow in told_apart], range(len(told_apart)), -1)
    chances = _chances(rows, analysis, told_apart, standing)
    effects = _effects(rows, analysis)
    changes = effects - effects[np.arange(len(rows)), standing][:, None]

    changes_in_money = changes.copy()
    changes_in_money[..., len(MONEY_EFFECTS) :] *= rows["amount"].abs().to_numpy()[:, None, None]
    count = int(group.max(initial=-1)) + 1
    stake = np.bincount(group, np.sqrt((chances * (changes_in_money**2).sum(-1)).sum(-1)), count)
    drawn = np.argsort(-stake, kind="stable")[: min(MOST_PAYERS_DRAWN, np.count_nonzero(stake))]
    place = np.full(count, -1)
    place[drawn] = np.arange(len(drawn))
    is_drawn = place[group] >= 0
    outcomes = _by_step(place[group][is_drawn], chances[is_drawn], changes[is_drawn], len(drawn))
    rest = np.einsum("ro,roe->e", chances[~is_drawn], changes[~is_drawn])

    # Each payer's steps are dealt out evenly and then shuffled, which gives steadier ranges than free draws.
    random = np.random.default_rng(0)
    steps = random.permuted(np.tile(np.arange(DRAWS) % STEPS, (len(drawn), 1)), axis=1)
    if analysis.books.version >= 2:
        firsts = rows[np.searchsorted(group, drawn)].with_row_index()
        leader = firsts.select(pl.col("index").first().over(_ALIKE)).to_series().to_numpy()
        steps = np.where(random.random(DRAWS) < SHARED_ERRORS, steps[leader], steps)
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


def _counts_as_tax(analysis: Analysis) -> pl.Expr:
    """Beside a living allowance, bets and cash come off the surplus and most drawings do not. So they act like tax."""
    is_cash = FLOW.eq(Flow.DRAWINGS) & (pl.col("category") == CASH_CATEGORY)
    return (GAMBLING | is_cash) & pl.lit(not analysis.standards.deduct_all_drawings)


def _stated_chances(rows: pl.DataFrame, codes: Collection[str]) -> Floats:
    """The model's probabilities, of shape (n_rows, n_codes)."""
    stated = rows["probabilities"].replace("", None).str.json_decode(pl.Struct(dict.fromkeys(codes, pl.Float64)))
    return np.asarray(np.nan_to_num(stated.struct.unnest().to_numpy().reshape(len(rows), len(codes))))


def money_in_doubt(analysis: Analysis, kinds: Collection[str]) -> dict[str, int]:
    """For each of `kinds`, a role or a category's code, the cents that review might well move into it or out of it."""
    rows, roles = analysis.rows.filter(IN_DOUBT), analysis.books.roles
    chances, doubt = _stated_chances(rows, roles), {}
    for kind in kinds:
        chance = chances[:, [kind in pair for pair in roles.items()]].sum(1)
        is_now = (rows["role"].eq(kind) | rows["category"].eq(kind)).to_numpy()
        doubt[kind] = int(rows["amount"].abs().to_numpy()[np.abs(chance - is_now) >= NOTABLE_CHANCE].sum())
    return doubt


def _chances(
    rows: pl.DataFrame, analysis: Analysis, told_apart: tuple[Flow, ...], standing: NDArray[np.int64]
) -> Floats:
    """Each row's chance of each of `_OUTCOMES`, and lastly of counting in nothing."""
    roles = dict(analysis.books.roles)
    if not analysis.standards.deduct_all_drawings:
        roles |= {code: Flow.TAX for code in ("GAMBLING", CASH_CATEGORY) if roles.get(code) == Flow.DRAWINGS}
    by_category = _stated_chances(rows, roles)
    outcome = [_OUTCOMES.index(Flow(role)) if role in told_apart else -1 for role in roles.values()]
    chances = by_category @ np.eye(len(_OUTCOMES) + 1)[outcome]
    # Only the likeliest few categories are stored. What is left over goes to the row's standing outcome.
    chances[np.arange(len(rows)), standing] += np.maximum(1 - chances.sum(1), 0)
    if analysis.books.version >= 2:
        is_credit = rows["money_in"].to_numpy()[:, None]
        possible = np.where(is_credit, _OF_A_CREDIT, _OF_A_DEBIT)
        chances += possible * LEAST_CHANCE / rows.select(pl.len().over("money_in", "payer")).to_numpy()
    else:
        chances **= 1 / SOFTENING_IN_VERSION_1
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
    if not analysis.standards.deduct_all_drawings:
        effects[:, 3, 2] *= rows.select(deducted_drawings(analysis.standards)).to_series().to_numpy()
        allowance = analysis.standards.living_allowance * analysis.coverage.length / 365
        effects[:, 1, 2] += allowance * rows["wage_share"].to_numpy()  # An owner on wages needs no allowance.
    effects[:, 4, 3] = debt_cost
    if analysis.books.version >= 2:
        effects[:, 4, 4], effects[:, 5, 5] = _counts(rows, analysis).to_numpy().T
    return effects


def _counts(rows: pl.DataFrame, analysis: Analysis) -> pl.DataFrame:
    """Each row's part in a stacking lender, were it a repayment, and whether it would be an uncosted new advance."""
    age = (analysis.coverage.end - pl.col("date")).dt.total_days()
    series = ("money_in", "payer")
    is_repaid = pl.col("payer").is_in(analysis.rows.filter("active_lender", DEBIT)["payer"].implode())
    is_recent = age.min().over(series) <= MONTHLY.longest_wait
    is_running = pl.when(FLOW.eq(Flow.DEBT_SERVICE)).then("stacks").otherwise(is_recent)
    return rows.select(
        lenders=(DEBIT & is_running) / pl.len().over(series),
        new_advances=(CREDIT & NAMES_A_LOAN & (age <= DAYS_TO_FIRST_REPAYMENT) & ~is_repaid).cast(pl.Float64),
    )


def _by_step(payer: NDArray[np.int64], chances: Floats, changes: Floats, payers: int) -> Floats:
    """Lays each row's outcomes end to end over the steps, each as wide as it is likely, and sums them by payer."""
    starts = np.rint((chances.cumsum(1) - chances) * STEPS).astype(np.int64) + payer[:, None] * (STEPS + 1)
    jumps = np.diff(changes, axis=1, prepend=0)
    tables = [np.bincount(starts.ravel(), jump.ravel(), payers * (STEPS + 1)) for jump in np.moveaxis(jumps, -1, 0)]
    return np.stack(tables, -1).reshape(payers, STEPS + 1, len(EFFECTS)).cumsum(1)[:, :STEPS]


def find_ranges(analysis: Analysis, doubt: Uncertainty) -> dict[str, Range]:
    """The 90% ranges of revenue, profit and cover, where they are known and in doubt. Each holds its own figure."""
    revenue, profit, surplus, debt_cost, *_ = doubt.draws.T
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
