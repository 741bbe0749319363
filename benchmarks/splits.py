"""The classifier's accuracy over many kinds of validation split, beside a linear SVM. Its defaults are chosen on these.

python -m benchmarks.splits DATA [--test]

Every split is cut from the sets' training files. With --test, the same kinds of split are cut from their test files,
which no default was chosen on.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.classifier import load, measure, pnn
from benchmarks.peers import PEERS

MOST_TESTED = 1500


class Split(NamedTuple):
    kind: str
    train: pl.DataFrame
    test: pl.DataFrame


def later(kind: str, rows: pl.DataFrame) -> Split:
    rows = rows.sort("date", maintain_order=True)
    cut = len(rows) * 3 // 4
    return Split(kind, rows[:cut], rows[cut:].head(MOST_TESTED))


def at_random(kind: str, rows: pl.DataFrame) -> Split:
    rows = rows.sample(fraction=1, shuffle=True, seed=0)
    cut = len(rows) * 3 // 4
    return Split(kind, rows[:cut], rows[cut:].head(MOST_TESTED))


def by_value(kind: str, rows: pl.DataFrame, column: str) -> Split:
    """No value of `column` is on both sides."""
    values = rows[column].unique().sort()
    held = pl.col(column).is_in(values.sample(len(values) // 4, seed=0).implode())
    return Split(kind, rows.filter(~held), rows.filter(held).head(MOST_TESTED))


def splits(cards: pl.DataFrame, household: pl.DataFrame) -> Iterator[Split]:
    anonymous = {"customer": pl.lit("one"), "industry": pl.lit("")}
    for start, size in ((0, 400), (500, 800), (1400, 1200), (2600, 2600), (0, 5200)):
        if start + size <= len(household):
            yield later("one household, later rows", household[start : start + size])
    for seed, size in enumerate((400, 1200)):
        yield at_random("one household, at random", household.sample(size, seed=seed))
    yield by_value("new descriptions", household, "description")

    varied = cards.group_by("customer").agg(rows=pl.len(), categories=pl.col("category").n_unique())
    varied = varied.filter(pl.col("rows") >= 250).sort("categories", "customer", descending=True)["customer"]
    for customer in varied[:6]:
        yield later("one card, later rows", cards.filter(customer=customer))
    for first in (6, 11, 16):
        few = cards.filter(pl.col("customer").is_in(varied[first : first + 5].implode()))
        yield later("five cards, later rows", few)
    for seed, size in enumerate((600, 2000, 6000)):
        some = cards.sample(size, seed=seed)
        yield later("many cards, few rows each", some)
        yield by_value("new cards", some, "customer")
        yield later("no customers named", some.with_columns(**anonymous))
        yield by_value("new descriptions", some.with_columns(**anonymous), "description")
        # Each department keeps its own chart of accounts, which makes a hundred or more categories.
        fine = some.with_columns(category=pl.concat_str("industry", "category", ignore_nulls=True))
        yield at_random("very many categories", fine)


def splits_of(data: Path, *, test: bool) -> list[Split]:
    return list(splits(load(data, "birmingham-later")[test], load(data, "moneydata")[test]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--test", action="store_true")
    options = parser.parse_args()
    found = defaultdict(list)
    for kind, train, test in splits_of(options.data, test=options.test):
        ours, svm = (measure(fit, train, test) for fit in (pnn, PEERS["linear SVM"]))
        for group in (kind, "all"):
            found[group].append((ours.accuracy, svm.accuracy, ours.auto95, svm.auto95, ours.ece))
    print(f"{'':28}{'splits':>7}{'accuracy':>10}{'SVM':>7}{'auto95':>8}{'SVM':>7}{'ECE':>7}")
    for kind, results in sorted(found.items(), key=lambda item: item[0] == "all"):
        print("{:28}{:7}{:10.3f}{:7.3f}{:8.3f}{:7.3f}{:7.3f}".format(kind, len(results), *np.mean(results, axis=0)))


if __name__ == "__main__":
    main()
