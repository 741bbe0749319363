"""What one lender gains from four others' private pools, beside their raw labels.

python -m benchmarks.pools DATA

The training cards of birmingham-unseen are dealt among four lenders, and its test cards belong to a fifth. The fifth
labels rows of half of its cards, and is measured on the other half. The halves then swap. Each draw has fresh noise.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from ml.enrichment.enrich import enrich
from ml.pnn.classifier import Classifier
from ml.pools.patterns import pooled_rows
from ml.pools.summary import bounded_totals, private_entries
from transactions.formats.labelled import read_labelled

LABELS, EPSILONS = (0, 300, 3000), (1, 4, 8)


def dealt(rows, hands):
    cards = np.random.default_rng(0).permutation(sorted(rows["customer"].unique()))
    return [rows.filter(pl.col("customer").is_in(cards[hand::hands].tolist())) for hand in range(hands)]


def accuracy(halves, labels, borrowed):
    """`borrowed` gives the other lenders' rows, given the fifth's own."""
    right = 0
    for own, new in (halves, halves[::-1]):
        own = own.sample(labels, seed=0)
        rows = pl.concat([borrowed(own), own], how="diagonal_relaxed")
        if len(rows):
            right += (Classifier.fit(rows).predict(new, history=new).category == new["category"]).sum()
    return right / sum(map(len, halves))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="The folder of public data sets.")
    parser.add_argument("--draws", type=int, default=3)
    options = parser.parse_args()
    others, fifth = (
        enrich(
            read_labelled((options.data / "birmingham-unseen" / f"{part}.csv.gz").read_bytes()), extras=False
        ).with_columns(label_id=pl.int_range(pl.len()) + first)
        for part, first in (("train", 10**6), ("test", 1))
    )
    lenders, halves = dealt(others, 4), dealt(fifth, 2)
    totals, categories = [*map(bounded_totals, lenders)], {name.lower(): name for name in others["category"].unique()}

    def show(title, *sources):
        figures = [np.mean([accuracy(halves, labels, source) for source in sources]) for labels in LABELS]
        print(f"{title:<58}" + "".join(f"{figure:8.3f}" for figure in figures), flush=True)

    print(f"{'Labels of its own':<58}" + "".join(f"{labels:8}" for labels in LABELS))
    show("Alone", lambda own: own.clear())
    for epsilon in EPSILONS:
        draws = [dict(enumerate(private_entries(one, epsilon=epsilon) for one in totals)) for _ in range(options.draws)]
        named = [
            lenders[lender].filter(counterparty=entry["counterparty"])["customer"].n_unique()
            for pools in draws
            for lender, entries in pools.items()
            for entry in entries
            if entry["counterparty"]
        ]
        size = np.mean([len(entries) for pools in draws for entries in pools.values()])
        title = f"Epsilon {epsilon}: {size:.0f} entries a pool, names of {min(named, default=0)}+ customers"
        show(title, *(lambda own, pools=pools: pooled_rows(pools, own, categories) for pools in draws))
    show("Raw labels", lambda own: others)


if __name__ == "__main__":
    main()
