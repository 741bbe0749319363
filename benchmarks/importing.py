"""From a file to stored, enriched and classified rows, on a real `casemanager serve`.

python -m benchmarks.importing                      a year's statement with a warm worker, and start-up
python -m benchmarks.importing --rows 1000000       a lender's extract, beside bare inserts of the same rows
python -m benchmarks.importing --rows 1000000 --workers 0     the same through `casemanager ingest`
python -m benchmarks.importing --rows 19700000 --workers 2 --no-peers
"""

import argparse
import json
import os
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress

import httpx

from benchmarks import install  # isort: skip

from django.db import connection, transaction

from benchmarks.timing import run_command
from casemanager.install import prepare
from casemanager.operations.supervisor import reset_broker
from casemanager.users.tokens import create_token
from core.db import bulk
from core.jobs.models import Job
from ml.simulator.exports import bank_csv
from ml.simulator.simulate import simulate
from transactions.imports import uploads
from transactions.ledger.models import Statement, Transaction

YEAR_ROWS = 1500


@contextmanager
def running(*programs):
    processes = [subprocess.Popen([sys.executable, "-m", *program], stdout=subprocess.DEVNULL) for program in programs]
    try:
        yield
    finally:
        for process in processes:
            process.terminate()
            process.wait()


def seconds_until(condition, *, pause=0.02):
    began = time.perf_counter()
    while not condition():
        time.sleep(pause)
    return time.perf_counter() - began


def is_idle():
    return not Job.objects.unfinished().exists()


@contextmanager
def served_site(role):
    """Start `casemanager serve`, and yield a client of its API."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    headers = {"Authorization": f"Token {create_token(install.user(role), by=None)}"}
    site = httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60, trust_env=False)

    def is_up():
        with suppress(httpx.TransportError):
            return site.get("/accounts/login/").is_success

    with running(["casemanager", "serve", "--port", str(port)]):
        print(f"A second start serves in {seconds_until(is_up):.1f} s (target 10)")
        yield site


def a_years_statement():
    def upload(seed):
        simulation = simulate(customers=1, months=24, seed=seed, end=install.END, industry="Cafe", simple=True)
        account = simulation.businesses[0].accounts[0]
        file = bank_csv(simulation.rows.filter(account=account.number).tail(YEAR_ROWS), account)
        customer = site.post("/api/v1/customers/", json={"name": f"Upload {seed}"}).json()["id"]
        seconds_until(is_idle)
        began = time.perf_counter()
        sent = site.post("/api/v1/statements/", data={"customer": customer}, files={"file": ("a.csv", file)}).json()
        seconds_until(lambda: site.get(f"/api/v1/statements/{sent['id']}/").json()["status"] == "ready")
        assert Statement.objects.get(pk=sent["id"]).added == YEAR_ROWS
        return time.perf_counter() - began

    with served_site("bookkeeper") as site:
        _, *warm = (upload(seed) for seed in range(8))
    print(f"{YEAR_ROWS:,} rows from upload: median {statistics.median(warm):.2f} s, worst {max(warm):.2f} s (target 2)")


def an_extract(rows, workers):
    worker = ["casemanager", "worker", "quick", "bulk"]
    threads = str(max(1, os.cpu_count() // workers))
    os.environ |= {"OMP_NUM_THREADS": threads, "POLARS_MAX_THREADS": threads}
    reset_broker()
    with tempfile.NamedTemporaryFile() as file, running(*[worker] * workers):
        install.write_extract(file.name, rows, seed=Transaction.objects.count() + 1)
        time.sleep(8)  # For the workers to load their model.
        began = time.perf_counter()
        statement, _ = uploads.receive(file, "extract.csv", by=None, confirmed=True)
        importing = Statement.objects.filter(pk=statement.pk, status=Statement.Status.IMPORTING)
        seconds_until(lambda: not importing.exists() or is_idle(), pause=0.25)
        taken = time.perf_counter() - began
        afterwards = seconds_until(is_idle, pause=0.25)
    statement.refresh_from_db()
    assert statement.added == rows, list(Job.objects.filter(status=Job.Status.FAILED).values_list("message"))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    customers = statement.coverages.values("account__customer").distinct().count()
    print(f"{rows:,} rows of {customers:,} customers on {connection.vendor}, with {workers} worker(s)")
    print(f"  whole pipeline: {taken:.1f} s, {rows / taken:,.0f} rows a second; largest worker {peak:.2f} GB")
    print(f"  the jobs that follow an import: {afterwards:.1f} s more")
    return statement


def an_extract_by_command(rows):
    with tempfile.NamedTemporaryFile() as file:
        install.write_extract(file.name, rows, seed=Transaction.objects.count() + 1)
        run = run_command("ingest", file.name)
    assert run.status == 0, run.message
    print(f"{rows:,} rows on {connection.vendor} by `ingest`, with its start and the jobs that follow an import")
    print(f"  {run.seconds:.1f} s, {rows / run.seconds:,.0f} rows a second; {run.megabytes / 1024:.2f} GB")
    return Statement.objects.latest("pk")


def finished_rows(statement):
    fields = [field.attname for field in Transaction._meta.concrete_fields if not field.primary_key]
    return bulk.load(statement.transactions.order_by("pk"), *fields)


def bare_inserts(statement):
    """The same finished rows into the same table, with nothing else done. Each is rolled back."""
    rows = finished_rows(statement)

    def bulk_create(batch):
        values = (row | {"probabilities": json.loads(row["probabilities"])} for row in batch.iter_rows(named=True))
        Transaction.objects.bulk_create((Transaction(**row) for row in values), batch_size=2000)

    bare = "COPY" if connection.vendor == "postgresql" else "executemany"
    for name, insert in {bare: lambda batch: bulk.insert(Transaction, batch), "bulk_create": bulk_create}.items():
        with transaction.atomic():
            began = time.perf_counter()
            for batch in rows.iter_slices(100_000):
                insert(batch)
            connection.check_constraints(["ledger_transaction"] if connection.vendor == "postgresql" else [])
            print(f"  bare {name}: {len(rows) / (time.perf_counter() - began):,.0f} rows a second")
            transaction.set_rollback(True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    prepare()
    if not options.rows:
        return a_years_statement()
    statement = an_extract(options.rows, options.workers) if options.workers else an_extract_by_command(options.rows)
    return None if options.no_peers else bare_inserts(statement)


if __name__ == "__main__":
    main()
