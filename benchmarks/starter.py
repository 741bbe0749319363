"""The starter model's accuracy on descriptions that it never learned from.

python -m benchmarks.starter [LABELLED.csv ...]

It always tests on starter_validation.csv, which is model-written apart from the simulator's templates and was used in
tuning, and on new simulated businesses. Only totals are printed, so that a test file's rows cannot steer the simulator.
"""

import argparse
import time
from datetime import date
from pathlib import Path

import polars as pl

from ml.enrichment.enrich import enrich
from ml.pnn.classifier import Classifier
from ml.simulator.simulate import simulate
from ml.starter import CUSTOMERS, starter_rows
from transactions.formats.labelled import read_labelled


def report(name: str, model: Classifier, rows: pl.DataFrame) -> None:
    rows = enrich(rows)
    prediction = model.predict(rows, history=rows)
    rows = rows.with_columns(right=prediction.category == rows["category"], sure=prediction.confidence >= 0.95)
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
    for label, share in rows.select(**shares).row(0, named=True).items():
        print(f"  {label:<30}{'none' if share is None else f'{share:.1%}':>7}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--customers", type=int, default=CUSTOMERS, help="how many simulated businesses to learn from")
    options = parser.parse_args()

    start = time.perf_counter()
    rows = starter_rows(customers=options.customers)
    model = Classifier.fit(rows)
    print(f"Simulated and learned {len(rows):,} rows in {time.perf_counter() - start:.1f} s")
    report("New simulated businesses", model, simulate(customers=30, seed=9, end=date(2026, 12, 31)).rows)
    for path in [Path(__file__).with_name("starter_validation.csv"), *options.files]:
        report(path.name, model, read_labelled(path.read_bytes()))


if __name__ == "__main__":
    main()
