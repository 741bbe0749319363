"""How long a case's pages take to open, with every row unreviewed.

python -m benchmarks.cases [--rows 5000 100000]
"""

from benchmarks import install  # isort: skip

import argparse
import io
from decimal import Decimal
from functools import partial

import polars as pl

from benchmarks.timing import milliseconds
from casemanager.install import prepare
from core.money import text_column
from lending.cases.models import Case
from lending.cases.workflow import save_case
from ml.simulator.bulk import many_rows
from transactions.imports.ingest import ingest
from transactions.ledger.customers import save_customer
from transactions.ledger.models import Customer

TARGETS = {5000: 300, 100_000: 2000}
PAGES = ("", "review/", "rows/?figure=true_revenue", "score/", "memo/")


def build_case(size):
    """Many simulated businesses' rows, poured into one customer's three accounts."""
    rows = many_rows(size, seed=size, end=install.END).with_columns(account=1000 + pl.col("account").rank("dense") % 3)
    rows = rows.sort("account", "date").with_columns(balance=pl.col("amount").cum_sum().over("account"))
    table = rows.select("account", "date", text_column(pl.col("amount")), "description", text_column(pl.col("balance")))
    customer = save_customer(Customer(name=f"A business with {size:,} rows"), by=None)
    ingest(io.BytesIO(table.write_csv().encode()), "statement.csv", customer=customer)
    case = Case(customer=customer, amount=100_000_00, term_months=24, rate=Decimal(15), applied_on=install.END)
    return save_case(case, by=None)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=list(TARGETS))
    sizes = parser.parse_args().rows
    prepare()
    client = install.client("analyst")
    for size in sizes:
        case = build_case(size)
        assert case.score is not None, "A case that is not scored skips some of the work."
        for page in PAGES:
            visit = partial(client.get, case.get_absolute_url() + page)
            assert visit().status_code == 200
            median, slow = milliseconds(visit, times=10 if size < 50_000 else 4)
            target = f"(target {TARGETS[size]} ms)" if size in TARGETS and not page else ""
            print(f"{size:8,} rows  {page or 'the case page':28} median {median:6.0f} ms  p95 {slow:6.0f} ms  {target}")


if __name__ == "__main__":
    main()
