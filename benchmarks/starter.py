"""The starter model's accuracy on descriptions that it never learned from.

python -m benchmarks.starter [LABELLED.csv ...]

It always tests on new simulated businesses, and on the starter_*.csv files, which are model-written and were used in
tuning. Only totals are printed, so that a test file's rows cannot steer the simulator.
"""

import argparse
from datetime import date
from pathlib import Path

import polars as pl

from benchmarks.timing import timed
from ml.enrichment.enrich import enrich
from ml.pnn.classifier import Classifier
from ml.simulator.simulate import simulate
from ml.starter import starter_rows
from transactions.formats.labelled import read_labelled

CUTS = (40, 32, 24, 18)


def classified(model: Classifier, rows: pl.DataFrame) -> pl.DataFrame:
    rows = enrich(rows)
    prediction = model.predict(rows, history=rows)
    return rows.with_columns(right=prediction.category == rows["category"], sure=prediction.confidence >= 0.95)


def report(name: str, model: Classifier, rows: pl.DataFrame) -> None:
    right, amount = pl.col("right"), pl.col("amount")
    shares = {
        "Credits right (target 92%)": right.filter(amount > 0).mean(),
        "Debits right (target 88%)": right.filter(amount < 0).mean(),
        "Rows at least 95% sure": pl.col("sure").mean(),
        "Of those, right (target 95%)": right.filter("sure").mean(),
        "Money in, right": amount.filter(right, amount > 0).sum() / amount.filter(amount > 0).sum(),
        "Money out, right": amount.filter(right, amount < 0).sum() / amount.filter(amount < 0).sum(),
    }
    print(f"\n{name}: {len(rows):,} rows")
    for label, share in classified(model, rows).select(**shares).row(0, named=True).items():
        print(f"  {label:<30}{percent(share):>7}")
    for width in CUTS:
        cut = classified(model, rows.with_columns(pl.col("description").str.slice(0, width)))
        every, sure, sure_right = cut.select(right.mean(), pl.col("sure").mean(), of=right.filter("sure").mean()).row(0)
        label = f"Right, cut to {width} characters"
        print(f"  {label:<30}{percent(every):>7}  ({percent(sure)} are sure, and {percent(sure_right)} of those right)")


def percent(share: float | None) -> str:
    return "none" if share is None else f"{share:.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--customers", type=int, help="how many simulated businesses to learn from")
    options = parser.parse_args()

    model, seconds = timed(lambda: Classifier.fit(starter_rows(customers=options.customers)))
    print(f"Simulated and learned {len(model.label_ids):,} rows in {seconds:.1f} s")
    print(f"The model's file has {len(model.to_bytes()) / 1e6:.1f} MB")
    report("New simulated businesses", model, simulate(customers=30, seed=9, end=date(2026, 12, 31)).rows)
    for path in [*sorted(Path(__file__).parent.glob("starter_*.csv")), *options.files]:
        report(path.name, model, read_labelled(path.read_bytes()))


if __name__ == "__main__":
    main()
