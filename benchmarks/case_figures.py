"""How right a case's figures are with no review, on simulated businesses whose true figures are known.

Each business's statements are written as its banks' CSV files, and analysed as `casemanager analyse` would: with no
names, and the starter model. The starter learned from the same simulator, on other businesses. Those with planted fraud
are counted apart: their false credits are worded exactly as customers' payments are.

The simulator's false credits are round and its invoices never are, which flatters the signs of revenue to verify.
`--disguised` gives the false ones odd cents, and rounds one honest invoice in ten. The signs were settled on seeds 1
and 101.

    python -m benchmarks.case_figures [--businesses 150] [--frauds 50] [--seed 2] [--disguised]
"""

from benchmarks import install  # isort: skip

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

from casemanager.install import prepare
from lending.cases.analyse_files import books_from_files
from lending.cashflow.loans import Loan, Request
from lending.cashflow.revenue_checks import TO_VERIFY
from lending.scoring.calculation import CaseCalculation
from ml.simulator.exports import bank_csv
from ml.simulator.simulate import simulate
from transactions.formats.readers import read

COUNTS = ("own_transfer_pairs", "missing_accounts", "dishonours", "active_lenders", "negative_days")
AMOUNTS = ("true_revenue", "funding", "operating_expenses", "yearly_debt_cost", "gambling")


def work_out(business, rows):
    """The case with no review, and with every row given its true category."""
    accounts = [account for account in business.accounts if account.supplied]
    files = {Path(f"account-{one.number[-4:]}.csv"): read(bank_csv(rows, one), date_order="dmy") for one in accounts}
    unreviewed = CaseCalculation(books_from_files(files), Request(Loan(business.loan_amount, 24, 15)))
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
        yield "some revenue is listed to verify", bool(found.analysis.value("revenue_to_verify"))
        yield "held until revenue is verified", found.assessment.has_revenue_hold
        yield "safe to stop with no review", found.certainty.safe_to_stop
        stands = found.assessment.on_the_numbers == reviewed.assessment.on_the_numbers
        yield f"recommendation stands, where {'safe' if found.certainty.safe_to_stop else 'not safe'} to stop", stands
        if found.assessment.on_the_numbers == "approve" and not stands:
            yield "a wrong approval is not called safe", not found.certainty.safe_to_stop


def false_revenue(found, rows):
    """The cents of planted credits that count as revenue, and how many of them are listed to verify."""
    planted = rows.filter("fraud").select("date", "amount")
    counted = found.analysis.rows.filter(flow="revenue").join(planted, on=["date", "amount"], how="semi")
    return np.array([counted["amount"].sum(), counted.filter(TO_VERIFY)["amount"].sum()])


def disguise(rows):
    amount, nth = pl.col("amount"), pl.int_range(pl.len())
    rounded = (pl.col("category") == "INCOME_INVOICE") & (amount > 100_00) & (nth % 10 == 0)
    odd = pl.when(pl.col("fraud") & (amount > 0)).then(amount + 1 + nth * 7919 % 99_99)
    changed = odd.when(rounded).then(amount // 100_00 * 100_00).otherwise(amount)
    return rows.with_columns(amount=changed, balance=pl.col("balance") + (changed - amount).cum_sum().over("account"))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--businesses", type=int, default=150, help="How many of the usual mix.")
    parser.add_argument("--frauds", type=int, default=50, help="How many more, all with planted fraud.")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--disguised", action="store_true")
    arguments = parser.parse_args()
    prepare()
    results, planted = defaultdict(lambda: ([], [])), np.zeros(2)
    for simulation in (
        simulate(customers=arguments.businesses, seed=arguments.seed, end=install.END, simple=True),
        simulate(
            customers=arguments.frauds, seed=arguments.seed + 100, end=install.END, scenarios=["fraud"], simple=True
        ),
    ):
        for business in simulation.businesses:
            rows = simulation.rows.filter(customer=business.customer)
            rows = disguise(rows) if arguments.disguised else rows
            found, reviewed = work_out(business, rows)
            planted += false_revenue(found, rows)
            for name, passed in judge(business, found, reviewed):
                results[name][business.scenario == "fraud"].append(passed)
    print(f"{'':52}{'honest businesses':>20}{'with planted fraud':>20}")
    for name, groups in results.items():
        shares = (f"{sum(group)} of {len(group)}, {np.mean(group):.0%}" if group else "" for group in groups)
        print(f"{name:52}" + "".join(f"{share:>20}" for share in shares))
    print(f"{planted[1] / max(planted[0], 1):.0%} of the false revenue, by value, is listed to verify.")


if __name__ == "__main__":
    main()
