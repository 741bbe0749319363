"""Enrichment's speed where every row has its own reference number, and how well its keys follow the true parties.

python -m benchmarks.enrichment [--rows 1000000]
"""

import argparse
from datetime import date

import polars as pl

from benchmarks import timing
from ml.enrichment.enrich import enrich
from ml.simulator.bulk import many_rows
from ml.simulator.simulate import simulate

END = date(2026, 12, 31)


def seconds(rows: pl.DataFrame, **options: bool) -> float:
    return timing.seconds(lambda: enrich(rows, **options), best_of=3)


def speed(count: int) -> None:
    rows = many_rows(count, seed=1, end=END)
    whole, tenth = seconds(rows), seconds(many_rows(count // 10, seed=1, end=END))
    print(f"Every column: {count / whole:,.0f} rows a second (target 100,000)")
    print(f"Only the columns that follow from the text: {count / seconds(rows, extras=False):,.0f} rows a second")
    print(f"Ten times the rows: {whole / tenth:.1f} times the time (target at most 12)")
    varied = simulate(customers=count // 10_000 + 1, seed=2, end=END).rows.select(rows.columns)
    print(f"Businesses of many trades and banks: {len(varied) / seconds(varied):,.0f} rows a second")
    print(f"One statement of 1,500 rows: {1000 * seconds(rows.head(1500)):.0f} ms")


def keys(customers: int) -> None:
    rows = enrich(simulate(customers=customers, seed=7, end=END, simple=True).rows)
    # Fees and cheques are grouped as such, whoever they name.
    rows = rows.filter(pl.col("party") != "", ~pl.col("category").is_in(["BANK_FEES", "INCOME_CHEQUE"]))
    credit = pl.col("amount") > 0
    together, apart = rows.select(
        together=(
            pl.col("counterparty") == pl.col("counterparty").mode().min().over("customer", "party", credit)
        ).mean(),
        apart=(pl.col("party") == pl.col("party").mode().min().over("customer", "counterparty", credit)).mean(),
    ).row(0)
    print(f"Of {len(rows):,} simulated rows, {together:.1%} have their party's usual key,")
    print(f"and {apart:.1%} belong to their key's usual party")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    count = parser.parse_args().rows
    speed(count)
    keys(min(count // 1000 + 1, 100))


if __name__ == "__main__":
    main()
