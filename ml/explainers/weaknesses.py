"""Where a model does worst, and which of the labels that it is judged on are likeliest to be wrong themselves."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from scipy.special import rel_entr

FEWEST_ROWS, MOST_SLICES = 5, 12
# Many slices are tried, so one must be this many standard errors worse than the rest to be believed.
LEAST_Z = 3.3
CANDIDATES, MOST_CELLS = 80, 2_000_000

# Against one label by another customer: how much one of the customer's own counts for, and the model's opinion.
OWN_WEIGHT, MODEL_WEIGHT, OTHERS_AT_MOST, BENEFIT_OF_DOUBT = 3.0, 2.0, 4.0, 1.0


class Slice(NamedTuple):
    """`excess` is how many more mistakes it has, by weight, than it would at the error rate of the whole selection."""

    values: dict[str, Any]
    excess: float


def worst_slices(rows: pl.DataFrame, columns: Sequence[str], *, weights: ArrayLike = 1.0) -> list[Slice]:
    """The values, and pairs of values, of `columns` where `right` is false more often than chance would explain.

    The columns hold categories or ids. `weights` has shape (n_rows,), and gives each row's share of one observation.
    A slice must still be that bad without the rows of the worse ones, or it would only be an echo of them.
    """
    wrong, weight = ~rows["right"].to_numpy(), np.broadcast_to(np.asarray(weights, dtype=np.float64), len(rows))
    if wrong.all() or not wrong.any():
        return []
    rate = float(np.average(wrong, weights=weight))
    codes = {name: (rows[name].to_physical().cast(pl.Int64) + 1).fill_null(0).to_numpy() for name in columns}
    keys = [*combinations(columns, 1), *combinations(columns, 2)]
    candidates = [found for key in keys for found in _candidates(key, codes, wrong, weight, rate)]
    chosen, free = [], np.ones(len(rows), bool)
    for _, key, example in sorted(candidates, key=lambda each: -each.z)[:CANDIDATES]:
        within = np.logical_and.reduce([codes[name] == codes[name][example] for name in key])
        fresh = within & free
        if _z(weight[fresh].sum(), weight[fresh & wrong].sum(), rate) >= LEAST_Z:
            excess = weight[within & wrong].sum() - weight[within].sum() * rate
            chosen.append(Slice(rows.select(key).row(example, named=True), float(excess)))
            free &= ~within
    return sorted(chosen[:MOST_SLICES], key=lambda each: -each.excess)


class Candidate(NamedTuple):
    """The slice that has the `example` row's values of the columns in `key`."""

    z: float
    key: tuple[str, ...]
    example: int


def _candidates(
    key: tuple[str, ...],
    codes: Mapping[str, NDArray[np.int64]],
    wrong: NDArray[np.bool_],
    weight: NDArray[np.float64],
    rate: float,
) -> list[Candidate]:
    cell = codes[key[0]] if len(key) == 1 else codes[key[0]] * (codes[key[1]].max() + 1) + codes[key[1]]
    if cell.max() > MOST_CELLS:
        cell = np.unique(cell, return_inverse=True)[1]
    places = np.flatnonzero(wrong & np.logical_and.reduce([codes[name] > 0 for name in key]))
    cells, first, among_cells = np.unique(cell[places], return_index=True, return_inverse=True)
    z = _z(np.bincount(cell, weight)[cells], np.bincount(among_cells, weight[places]), rate)
    best = np.argsort(-z, kind="stable")[:CANDIDATES]
    return [Candidate(float(z[i]), key, int(places[first[i]])) for i in best if z[i] >= LEAST_Z]


def _z(size: ArrayLike, mistakes: ArrayLike, rate: float) -> NDArray[np.float64]:
    """How many standard errors worse than the whole, whose error rate is `rate`, a slice is by the likelihood ratio."""
    size, mistakes = np.asarray(size), np.asarray(mistakes)
    deviance = 2 * (rel_entr(mistakes, size * rate) + rel_entr(np.maximum(size - mistakes, 0), size * (1 - rate)))
    return np.where((size >= FEWEST_ROWS) & (mistakes > size * rate), np.sqrt(np.abs(deviance)), 0)


def suspect_labels(rows: pl.DataFrame) -> pl.DataFrame:
    """Outvoted labels, most doubtful first: each one's `id`, the category `suggested`, and its `support`.

    The voters are the other labels for the same `party` and direction, the customer's own above all, and the model as
    it spoke before it was told. Rows also need `id`, `customer`, `category`, `predicted` and `confidence`.
    """
    dealing = ["party", "inward"]
    rows = rows.select("id", "customer", "party", "category", "predicted", "confidence", inward=pl.col("amount") > 0)
    own = rows.group_by("customer", *dealing, suggested="category").len("own")
    customers = own.group_by(*dealing, "suggested").len("customers")
    # Most labels have too many of the customer's own behind them to be outvoted, whatever anybody else says.
    lead = 2 * pl.col("own").cast(pl.Int64) - 1 - pl.col("own").sum().over("customer", *dealing)
    exposed = own.filter(OWN_WEIGHT * lead + BENEFIT_OF_DOUBT < OTHERS_AT_MOST + MODEL_WEIGHT)
    doubted = rows.join(exposed.rename({"suggested": "category"}), on=["customer", *dealing, "category"], how="semi")
    doubted = doubted.select("id", "customer", *dealing, "category", "predicted", "confidence")
    options = pl.concat(
        [
            doubted.join(customers.select(*dealing, "suggested"), on=dealing),
            doubted.with_columns(suggested="predicted"),
        ]
    ).unique(["id", "suggested"])
    is_label = pl.col("suggested") == pl.col("category")
    own_count = pl.col("own").fill_null(0).cast(pl.Int64)
    counted = (
        options.join(own, on=["customer", *dealing, "suggested"], how="left")
        .join(customers, on=[*dealing, "suggested"], how="left")
        .with_columns(own=own_count - is_label, others=pl.col("customers").fill_null(0) - (own_count > 0))
    )
    all_others = pl.col("others").sum().over("id")
    votes = (
        OWN_WEIGHT * pl.col("own")
        + pl.col("others") * OTHERS_AT_MOST / (all_others + OTHERS_AT_MOST - 1)
        + MODEL_WEIGHT * pl.col("confidence") * (pl.col("suggested") == pl.col("predicted"))
        + BENEFIT_OF_DOUBT * is_label
    )
    outvoted = (
        counted.with_columns(votes=votes)
        .with_columns(support=pl.col("votes") / pl.col("votes").sum().over("id"))
        .filter(~is_label, pl.col("support") > 0.5)
    )
    return outvoted.select("id", "suggested", "support", "own", "others").sort(
        "support", "id", descending=[True, False]
    )
