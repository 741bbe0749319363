"""The default fraud rules' false alarms on honest businesses, and the planted fraud that they catch.

python -m benchmarks.default_rules [FOLDER...]

Each FOLDER holds the CSV statements of one honest business. The simulated businesses have another seed than those
that the rules' limits were chosen on.
"""

import argparse
import os
from collections import Counter
from datetime import date
from pathlib import Path

import django
import polars as pl

from ml.enrichment.enrich import enrich
from ml.simulator.simulate import simulate
from ml.symbolic.evaluator import Evaluator
from ml.symbolic.signals import signals_of
from transactions.formats.readers import read


def flagged(rows, rules):
    """The rows that meet a rule, once for each `rule` that they meet."""
    rows = enrich(rows, extras=False).with_row_index("id")
    sources = rows.with_columns(
        customer_id="customer",
        account_id=pl.col("customer") + pl.col("account"),
        counterparty_id=pl.col("counterparty").replace("", None),
    )
    evaluator = Evaluator(signals_of(sources).sort("id"))
    return pl.concat(rows.filter(evaluator.flags(rule)).with_columns(rule=pl.lit(name)) for name, rule in rules.items())


def show_false_alarms(title, rows, rules):
    alerts = flagged(rows, rules)
    print(
        f"{title}: {alerts['customer'].n_unique()} of {rows['customer'].n_unique()} have an alert, "
        f"on {alerts['id'].n_unique()} of {len(rows):,} rows. {dict(Counter(alerts['rule']))}"
    )


def statements_in(folder):
    for path in sorted(folder.glob("*.csv")):
        if path.name != "labels.csv":
            rows = read(path.read_bytes()).rows.select("date", "amount", "description", "balance")
            yield rows.with_columns(customer=pl.lit(folder.name), account=pl.lit(path.name))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--businesses", type=int, default=200)
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # The rules are in an app, but no database is read.
    django.setup()
    from transactions.alerts.default_rules import default_rules

    rules, end = default_rules(), date(2026, 9, 30)
    if options.folders:
        rows = pl.concat(rows for folder in options.folders for rows in statements_in(folder))
        show_false_alarms("The folders' businesses", rows, rules)
    honest = ["healthy", "healthy", "stacked", "struggling", "gambler"]
    rows = simulate(customers=options.businesses, seed=404, end=end, scenarios=honest).rows
    show_false_alarms("Honest simulated businesses", rows, rules)

    rows = simulate(customers=options.businesses // 4, seed=405, end=end, scenarios=["fraud"]).rows
    caught = flagged(rows, rules).filter("fraud")
    print(f"Fraudulent ones with a true alert: {caught['customer'].n_unique()} of {rows['customer'].n_unique()}")
    for (scheme,), planted in sorted(rows.filter("fraud").partition_by("scheme", as_dict=True).items()):
        print(f"  {scheme}: {caught.filter(scheme=scheme)['customer'].n_unique()} of {planted['customer'].n_unique()}")


if __name__ == "__main__":
    main()
