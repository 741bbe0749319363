"""How right a case's figures are with no review, on simulated businesses whose true figures are known.

Each business's statements are written as its banks' CSV files, and analysed as `casemanager analyse` would: with no
names, and the starter model. The starter learned from the same simulator, on other businesses. Those with planted fraud
are counted apart: their false credits are worded exactly as customers' payments are, and are left to the fraud rules.

    python -m benchmarks.case_figures [--businesses 200] [--seed 1]
"""

from benchmarks import install  # isort: skip

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

from casemanager.cases.unstored import books_from_files
from casemanager.install import prepare
from ml.cashflow.loans import Loan, Request
from ml.scorecard.workings import Workings
from ml.simulator.exports import bank_csv
from ml.simulator.simulate import simulate
from transactions.formats.readers import read

COUNTS = ("own_transfer_pairs", "missing_accounts", "dishonours", "active_lenders", "negative_days")
AMOUNTS = ("true_revenue", "funding", "operating_expenses", "yearly_debt_cost", "gambling")


def work_out(business, rows):
    """The case with no review, and with every row given its true category."""
    accounts = [account for account in business.accounts if account.supplied]
    files = {Path(f"account-{one.number[-4:]}.csv"): read(bank_csv(rows, one), date_order="dmy") for one in accounts}
    unreviewed = Workings(books_from_files(files), Request(Loan(business.loan_amount, 24, 15)))
    key = ["date", "amount", "description"]
    truth = rows.select(*key[:2], pl.col("description").str.replace_all(r"\s+", " "), "category").unique(key)
    labels = (
        unreviewed.books.rows.select("id", *key).join(truth, on=key).select("id", "category", source=pl.lit("person"))
    )
    return unreviewed, unreviewed.with_categories(labels)


def judge(business, found, reviewed):
    """Yields the name and the result of each check that applies."""
    lent = sum(position.yearly_cost for position in found.analysis.positions if position.is_active_lender)
    for key in COUNTS + AMOUNTS:
        # The simulator's cost of debts leaves out debt collectors.
        value, true = lent if key == "yearly_debt_cost" else found.analysis.value(key), getattr(business.figures, key)
        if value is not None:
            yield (
                (f"{key} exact", value == true)
                if key in COUNTS
                else (f"{key} within 1%", abs(value - true) <= true / 100)
            )
    for key, (low, high) in found.ranges.items():
        if (true := reviewed.analysis.value(key)) is not None:
            yield f"{key} inside its 90% range (target 90%)", low <= true <= high
    if found.certainty.chance_of_change is not None:
        yield "safe to stop with no review", found.certainty.safe_to_stop
        stands = found.assessment.on_the_numbers == reviewed.assessment.on_the_numbers
        yield f"recommendation stands, where {'safe' if found.certainty.safe_to_stop else 'not safe'} to stop", stands


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--businesses", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    prepare()
    simulation = simulate(customers=arguments.businesses, seed=arguments.seed, end=install.END)
    results = defaultdict(lambda: ([], []))
    for business in simulation.businesses:
        for name, passed in judge(business, *work_out(business, simulation.rows.filter(customer=business.customer))):
            results[name][business.scenario == "fraud"].append(passed)
    print(f"{'':52}{'honest businesses':>20}{'with planted fraud':>20}")
    for name, groups in results.items():
        shares = (f"{sum(group)} of {len(group)}, {np.mean(group):.0%}" if group else "" for group in groups)
        print(f"{name:52}" + "".join(f"{share:>20}" for share in shares))


if __name__ == "__main__":
    main()
