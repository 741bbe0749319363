"""Test data, stored by the real import."""

import csv
import io
from datetime import date

from casemanager.demo import tasks as demo
from casemanager.demo.customers import import_business
from core.jobs.models import Job
from core.jobs.runner import run_in_process
from ml.simulator.simulate import simulate
from transactions.imports.ingest import ingest
from transactions.imports.match_accounts import account_named
from transactions.ledger.customers import save_customer
from transactions.ledger.models import Customer

PASSWORD = "correct horse battery"


def make_customer(name="Wren Street Bakery Pty Ltd", *, by=None, **details):
    return save_customer(Customer(name=name, **{"industry": "bakery"} | details), by=by)


def statement_file(rows):
    """A CSV file of (ISO date, amount, description) rows, each with an optional balance."""
    text = io.StringIO()
    width = len(rows[0]) if rows else 3
    csv.writer(text).writerows([["Date", "Amount", "Description", "Balance"][:width], *rows])
    return io.BytesIO(text.getvalue().encode())


def import_rows(customer, rows, *, account="Main", **options):
    """Import `rows` as `statement_file` takes them, run what follows, and return the new transactions in file order."""
    place = account_named(customer, account)
    done = ingest(statement_file(rows), "statement.csv", account=place, simulated=customer.is_sample, **options)
    return list(done.statement.transactions.order_by("line"))


def import_simulated(count=1, *, months=3, seed=0, end=date(2026, 12, 31), is_sample=False, **options):
    """A `SampleCustomer` for each of `count` simulated businesses, which are stored as real customers."""
    simulation = simulate(customers=count, months=months, seed=seed, end=end, simple=True, **options)
    return [import_business(business, simulation.rows, is_sample=is_sample) for business in simulation.businesses]


def run_jobs():
    """Run every queued job here, and fail if any of them does."""
    run_in_process(Job.objects.all())
    assert not list(Job.objects.exclude(status=Job.Status.DONE).values_list("name", "message"))


def add_first_samples():
    """The later samples are slow, and few tests need them."""
    demo.queue_samples()
    run_in_process(demo.add_first_samples.jobs())
    assert demo.add_later_samples.jobs().delete()[0], demo.add_first_samples.jobs().get().message
