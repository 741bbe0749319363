"""Time every command as a user runs it, start-up included, on a year's statement and on a hundred times as much.

    python -m benchmarks.commands --rows 2000000

`--rows` is the size of the install. It is backed up and restored, and one new customer is added and erased.
`scorecard` and `rules` have benchmarks of their own.
"""

import argparse
import secrets
import tempfile
from pathlib import Path

from benchmarks import install  # isort: skip

import polars as pl
from django.db import connection

from benchmarks.timing import run_command
from core.money import text_column
from ml.simulator.bulk import many_rows

YEAR_ROWS = 1500


def write_files(folder, rows):
    """One customer's statement, and the same rows with their categories."""
    seed = secrets.randbelow(10**6)
    table = many_rows(rows, seed=seed, end=install.END).sort("date")
    table = table.select("date", text_column(pl.col("amount")), "description", "category")
    statement, labelled = folder / f"statement-{rows}.csv", folder / f"labelled-{rows}.csv"
    table.drop("category").write_csv(statement)
    table.with_columns(customer=pl.lit("A")).write_csv(labelled)
    return statement, labelled


def commands(folder):
    """Each one's title and arguments."""
    yield "--help", ["--help"]
    yield "token", ["token", install.user("analyst").username]
    for rows in (YEAR_ROWS, YEAR_ROWS * 10):
        yield f"classify --explain, {rows:,} rows", ["classify", write_files(folder, rows)[0], "--explain"]
    for rows in (YEAR_ROWS, YEAR_ROWS * 100):
        statement, labelled = write_files(folder, rows)
        customer = f"Timed {secrets.token_hex(4)}"
        for title, arguments in {
            "read": ["read", statement],
            "classify": ["classify", statement],
            "analyse": ["analyse", statement],
            "evaluate": ["evaluate", "--test", labelled],
            "evaluate --train": ["evaluate", "--train", labelled, "--test", labelled],
            "ingest": ["ingest", statement, "--customer", customer],
            "erase": ["erase", customer, "--yes"],
        }.items():
            yield f"{title}, {rows:,} rows", arguments
    yield "verify", ["verify"]
    yield "backup", ["backup", folder / "backup.zip"]
    yield "restore", ["restore", folder / "backup.zip", "--yes"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--skip", nargs="+", default=[], metavar="COMMAND")
    options = parser.parse_args()
    install.build(options.rows)
    print(f"An install of {options.rows:,} rows on {connection.vendor}. The target for --help is 0.3 s.")
    print(f"The target for classify and analyse on {YEAR_ROWS:,} rows is 2 s.")
    with tempfile.TemporaryDirectory() as folder:
        for title, arguments in commands(Path(folder)):
            if arguments[0] not in options.skip:
                connection.close()
                run = run_command(*arguments)
                assert run.status == 0, run.message
                print(f"{title:36}{run.seconds:8.2f} s{run.megabytes:8,.0f} MB", flush=True)


if __name__ == "__main__":
    main()
