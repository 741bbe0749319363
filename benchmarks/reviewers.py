"""Reviewers at work on a real `casemanager serve` while it imports a large extract. All traffic is on the loopback.

python -m benchmarks.reviewers                      # 10 reviewers on SQLite
DATABASE_URL=postgres://... python -m benchmarks.reviewers   # 50 on PostgreSQL; name an empty database
"""

import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import click
import httpx

from benchmarks import install  # isort: skip

from django.conf import settings
from django.db import connection
from django.test import Client

from casemanager.users.tokens import create_token
from tests.servers import free_port
from transactions.ledger.models import Customer, Label, Statement, Transaction

ROWS_EACH = 1500
MOST_LABELS_EACH = 1000


class Reviewer:
    """Opens their customer's queue, then corrects five rows, pausing about `pause` seconds over each, and so on."""

    def __init__(self, number, customer, url):
        user = install.user("bookkeeper", number)
        customer.assignees.add(user)
        (page := Client()).force_login(user)
        cookie = f"{settings.SESSION_COOKIE_NAME}={page.session.session_key}"
        headers = {"Authorization": f"Token {create_token(user, by=None)}", "Cookie": cookie}
        # The server closes a connection after two idle seconds. A browser would send again, but httpx would not.
        limits = httpx.Limits(keepalive_expiry=1)
        self.http = httpx.Client(base_url=url, headers=headers, timeout=60, limits=limits, trust_env=False)
        self.rows = list(customer.transactions.unreviewed().values_list("pk", "amount")[:MOST_LABELS_EACH])
        self.customer, self.random = customer.pk, random.Random(number)
        self.acknowledged, self.errors, self.seconds = [], [], defaultdict(list)

    def work(self, finished, pause):
        for number, (row, amount) in enumerate(self.rows):
            if finished.wait(self.random.uniform(0, 2 * pause)):
                return
            if number % 5 == 0:
                self._call("queue page", "GET", f"/review/?customer={self.customer}")
            category = "INCOME_INVOICE" if amount > 0 else "SUPPLIERS"
            if self._call("correction", "POST", f"/api/v1/transactions/{row}/labels/", json={"category": category}):
                self.acknowledged.append((row, category))

    def _call(self, name, method, path, **options):
        began = time.perf_counter()
        try:
            self.http.request(method, path, **options).raise_for_status()
        except httpx.HTTPError as error:
            self.errors.append(f"{name}: {error.response.status_code if hasattr(error, 'response') else repr(error)}")
            return False
        self.seconds[name].append(time.perf_counter() - began)
        return True


@contextmanager
def serving():
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [sys.executable, "-m", "casemanager", "serve", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as site:
        try:
            while site.poll() is None:
                with suppress(httpx.TransportError):
                    httpx.get(f"{url}/healthz", timeout=60, trust_env=False)
                    break
                time.sleep(0.2)
            yield url
        finally:
            site.terminate()


def upload(url, rows):
    token = create_token(install.user("analyst"), by=None)
    with tempfile.NamedTemporaryFile() as file:
        install.write_extract(file.name, rows, seed=Transaction.objects.count() + 7)
        options = {"headers": {"Authorization": f"Token {token}"}, "timeout": 300, "trust_env": False}
        sent = httpx.post(f"{url}/api/v1/statements/", data={"confirmed": True}, files={"file": file.file}, **options)
    return Statement.objects.filter(pk=sent.raise_for_status().json()["id"])


def report(team):
    """Returns whether the targets are met."""
    acknowledged = [label for reviewer in team for label in reviewer.acknowledged]
    customers = [reviewer.customer for reviewer in team]
    labels = Counter(Label.objects.filter(transaction__customer__in=customers).values_list("transaction", "category"))
    in_force = set(Transaction.objects.reviewed().filter(customer__in=customers).values_list("pk", "category"))
    lost = sum(labels[label] != 1 or label not in in_force for label in acknowledged)
    errors = Counter(error for reviewer in team for error in reviewer.errors)
    print(f"Errors: {errors.total()} (target 0) {dict(errors) or ''}")
    print(f"Labels lost or doubled: {lost} of {len(acknowledged):,} (target 0)")
    for name in ("queue page", "correction"):
        if len(taken := [seconds * 1000 for reviewer in team for seconds in reviewer.seconds[name]]) > 1:
            slow = statistics.quantiles(taken, n=20, method="inclusive")[-1]
            print(f"A {name}: median {statistics.median(taken):,.0f} ms, 95th percentile {slow:,.0f} ms")
    return acknowledged and not lost and not errors


@click.command(help=__doc__)
@click.option("--reviewers", default=10 if connection.vendor == "sqlite" else 50, type=click.IntRange(1, 200))
@click.option("--rows", default=200_000, help="Of the import.")
@click.option("--pause", default=2.0, help="Seconds that a reviewer spends on a row, on average.")
@click.option("--limit", default=600, help="Seconds after which it gives up.")
def main(reviewers, rows, pause, limit):
    install.build(reviewers * ROWS_EACH)
    while Customer.objects.count() < reviewers:
        install.build(Transaction.objects.count() + 10 * ROWS_EACH)
    with serving() as url, ThreadPoolExecutor(reviewers) as threads:
        customers = Customer.objects.order_by("pk")[:reviewers]
        team = [Reviewer(number, customer, url) for number, customer in enumerate(customers, start=1)]
        statement, finished, began = upload(url, rows), threading.Event(), time.monotonic()
        working = [threads.submit(reviewer.work, finished, pause) for reviewer in team]
        try:
            while statement.get().status == Statement.Status.IMPORTING and time.monotonic() - began < limit:
                time.sleep(0.5)
        finally:
            finished.set()
        taken, imported = time.monotonic() - began, statement.get()
        for work in working:
            work.result()
    print(
        f"{reviewers} reviewers on {connection.vendor}. The import is {imported.status} after {taken:,.0f} s,", end=" "
    )
    print(f"with {imported.added:,} rows added.")
    sys.exit(not (report(team) and imported.status == Statement.Status.READY))


if __name__ == "__main__":
    main()
