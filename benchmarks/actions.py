"""A working day through the API: how long each call takes to answer, and how long the jobs that it sets off take.

    python -m benchmarks.actions --rows 2000000

It changes the install: it adds a customer, trains a model and makes it live.
"""

import argparse
import random
import resource
from functools import partial

from benchmarks import install  # isort: skip

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from benchmarks.timing import milliseconds, timed
from core.jobs.models import Job
from core.jobs.registry import registered_tasks, schedule
from core.jobs.runner import run_in_process
from ml.simulator.exports import bank_csv
from ml.simulator.simulate import simulate
from transactions.learning.models import Dataset, ModelVersion
from transactions.ledger.models import Action, Transaction


def report(title, seconds):
    """A line for `title`, with the time of the jobs that are waiting, which it runs."""
    _, working = timed(run_in_process, Job.objects.all())
    assert not (failed := list(Job.objects.filter(status=Job.Status.FAILED).values_list("name", "message"))), failed
    print(f"{title:58}{seconds * 1000:10,.0f}{working:10.1f}", flush=True)


def send(client, method, path, **body):
    as_json = {} if "file" in body else {"content_type": "application/json"}
    response, seconds = timed(partial(getattr(client, method), f"/api/v1/{path}", body, **as_json))
    assert response.status_code < 300, (path, response.content[:300])
    report(f"{method.upper()} {path}", seconds)
    return response.json() if response.content else None


def read(client, *paths):
    def get(path):
        response = client.get(f"/api/v1/{path}")
        assert response.status_code == 200, (path, response.content[:300])
        return response.getvalue()

    for path in paths:
        report(f"GET {path}", milliseconds(partial(get, path), times=3)[0] / 1000)


def export(analyst):
    """First, while the process's peak memory is still that of a page."""
    for query in ("date_from=2026-12-25&export=xlsx", "date_from=2026-12-01&export=csv", "export=csv"):
        size, seconds = timed(lambda query: sum(map(len, analyst.get(f"/transactions/?{query}"))), query)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        report(f"{query}: {size / 1e6:,.0f} MB, peak {peak:,.0f} MB", seconds)


def upload(analyst):
    seed = random.randrange(10**6)
    simulation = simulate(customers=1, months=12, seed=seed, end=install.END, industry="Cafe", simple=True)
    account = simulation.businesses[0].accounts[0]
    rows = simulation.rows.filter(account=account.number)
    customer = send(analyst, "post", "customers/", name=f"Timed {seed}", industry="Cafe")["id"]
    files = (SimpleUploadedFile("a.csv", bank_csv(part, account)) for part in (rows.head(len(rows) * 2 // 3), rows))
    return customer, [send(analyst, "post", "statements/", customer=customer, file=file)["id"] for file in files]


def review(analyst, customer):
    payments = list(Transaction.objects.filter(customer=customer, amount__lt=0).values_list("pk", flat=True))
    row = f"transactions/{payments[7]}/"
    read(analyst, row, *(row + part for part in ("explanation/", "counterfactuals/", "standing/", "labels/")))
    send(analyst, "post", f"{row}labels/", category="RENT")
    send(analyst, "post", f"{row}tags/", name="timed")
    send(analyst, "post", "review/groups/", ids=payments[20:60], category="RENT")
    send(analyst, "post", f"actions/{Action.objects.latest('pk').pk}/undo/")
    for scope in (customer, None):
        rule = {"customer": scope, "text": "telstra", "direction": "out", "category": "RENT"}
        send(analyst, "post", "rules/preview/", **rule)
        send(analyst, "patch", f"rules/{send(analyst, 'post', 'rules/', **rule)['id']}/", is_active=False)
    send(analyst, "patch", f"customers/{customer}/", industry="Bakery")
    send(analyst, "post", "explanations/", customer=customer)
    read(analyst, f"review/progress/{customer}/")


def lend(analyst, customer):
    loan = {"amount": "40000.00", "term_months": 24, "rate": "14.5", "applied_on": install.END}
    case = f"cases/{send(analyst, 'post', 'cases/open/', customer=customer, **loan)['id']}/"
    read(analyst, case, *(case + part for part in ("assessment/", "figures/", "queue/", "transfers/", "memo/")))
    decision = send(analyst, "post", f"{case}decide/", verdict="decline", reason="Timed.")["id"]
    read(analyst, f"decisions/{decision}/replay/", f"decisions/{decision}/letter/")


def watch_for_fraud(analyst, admin, customer):
    send(analyst, "post", "fraud-rules/try/", formula="amount > 90000")
    version = send(analyst, "post", "fraud-rules/", formula="amount > 90000", name=f"Timed {customer}")["id"]
    send(admin, "post", f"models/{version}/promote/", reason="Timed.", override=True)
    send(analyst, "post", "alerts/check/")


def govern(admin, customer):
    read(admin, f"customers/{customer}/export/")
    send(admin, "post", "datasets/")
    send(admin, "post", "models/", dataset=Dataset.objects.latest("pk").pk)
    model = f"models/{ModelVersion.objects.latest('pk').pk}/"
    send(admin, "post", f"{model}validate/")
    send(admin, "post", f"{model}promote/", reason="Timed.", override=True)
    send(admin, "post", f"{model}reclassify/")
    send(admin, "post", "list-entries/", name=f"Timed Lender {customer}", kind="lender")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=20_000)
    install.build(parser.parse_args().rows)
    analyst, admin = install.client("analyst"), install.client("admin")
    print(f"{Transaction.objects.count():,} rows on {connection.vendor}\n{'answer ms':>68}{'jobs s':>10}")
    export(analyst)
    customer, statements = upload(analyst)
    send(analyst, "delete", f"statements/{statements[0]}/")
    review(analyst, customer)
    lend(analyst, customer)
    watch_for_fraud(analyst, admin, customer)
    govern(admin, customer)
    for name in schedule():
        report(name, timed(partial(registered_tasks()[name].enqueue, by=None))[1])


if __name__ == "__main__":
    main()
