"""How long a case's pages take to open with every row unreviewed, and how long deciding it holds up another user.

python -m benchmarks.cases [--rows 5000 150000]
"""

from benchmarks import install  # isort: skip

import argparse
import io
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal
from functools import partial

import polars as pl
from django.db import connection

from benchmarks.timing import milliseconds
from casemanager.install import prepare
from core.money import text_column
from lending.cases.decisions import decide
from lending.cases.models import Case, Decision
from lending.cases.workflow import add_note, save_case
from ml.simulator.bulk import many_rows
from transactions.imports.ingest import ingest
from transactions.ledger.customers import save_customer
from transactions.ledger.labels import label
from transactions.ledger.models import Category, Customer

TARGETS = {5000: 300, 150_000: 500}
WAIT_TARGET_MS = 200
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


def page_after_a_label(case, visit):
    """A change to any row means that they are all loaded and analysed again."""
    label(
        case.customer.transactions.filter(pk=largest_debit(case)),
        Category.objects.get(pk="RENT"),
        by=install.user("analyst", 2),
    )
    began = time.perf_counter()
    visit()
    return 1000 * (time.perf_counter() - began)


def largest_debit(case):
    return case.customer.transactions.order_by("amount").values_list("pk", flat=True).first()


def longest_wait(act):
    """The longest that a colleague's writes, to another customer, take while `act` runs."""
    colleague, is_done, waits = install.user("analyst", 2), threading.Event(), []
    other = save_case(Case(customer=save_customer(Customer(name="Another"), by=None), term_months=12, rate=0), by=None)

    def write():
        with closing(connection):
            while not is_done.wait(0.02):
                began = time.perf_counter()
                add_note(other, "A note.", by=colleague)
                waits.append(time.perf_counter() - began)

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        try:
            act()
        finally:
            is_done.set()
    writing.result()
    return 1000 * max(waits)


def approve_after_a_label(case):
    """The slowest kind of decision, since the rows are classified again without the decider's label."""
    analyst = install.user("analyst")
    label(case.customer.transactions.filter(pk=largest_debit(case)), Category.objects.get(pk="SUPPLIERS"), by=analyst)
    decide(Decision(case=case, verdict="approve", reason="A benchmark."), by=analyst)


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
        after_label = page_after_a_label(case, partial(client.get, case.get_absolute_url()))
        print(f"{size:8,} rows  the first view after a label {after_label:13.0f} ms")
        wait = longest_wait(partial(approve_after_a_label, case))
        print(f"{size:8,} rows  another's write, while deciding {wait:10.0f} ms at most  (target {WAIT_TARGET_MS} ms)")


if __name__ == "__main__":
    main()
