"""How long the queue, the search box and each report take with many cases.

python -m benchmarks.reports [--cases 50000]

The cases are copies of simulated ones, with rows of the true size, over five years. `wall` is the median time, and
`cpu` is this process's part of it, which leaves out a PostgreSQL server.
"""

from benchmarks import install  # isort: skip

import argparse
import statistics
import time
from datetime import timedelta
from decimal import Decimal
from itertools import product
from random import Random

from django.db import connection, transaction
from django.utils import timezone

from benchmarks.timing import timed
from casemanager.demo.customers import import_business
from casemanager.install import prepare
from lending.cases import decisions, workflow
from lending.cases.models import Case, Decision
from lending.reports.definitions import REPORTS
from lending.reports.digests import COPIED
from lending.reports.groupings import GROUPINGS
from lending.reports.models import DecisionDigest, DeclineReason
from lending.scoring.features import FEATURES
from ml.simulator.simulate import simulate
from transactions.ledger.models import Customer

TARGET_MS = 300
BATCH = 1000
STATUSES = {"approved": 55, "declined": 30, "withdrawn": 11, "new": 1, "in_review": 2, "waiting": 1}
PAGES = [
    *("/cases/", "/cases/?status=open", "/cases/?status=approved", "/cases/?page=20", "/cases/?sort=-score"),
    *("/cases/?q=borrower+4242", "/cases/panel/"),
    *(f"/search/?q={text}" for text in ("borrower", "owner+4242", "REF-4242", "4242", "nothing+like+it")),
    *(f"/reports/{name}/{by}/" for name, by in product(REPORTS, GROUPINGS)),
    *(f"/reports/cases/?segment={name}" for name in ("all", "overridden&broker=Broker+7", "own_changes")),
]


def real_decision():
    """Of a simulated business, whose case and decision the others copy."""
    simulation = simulate(customers=1, seed=3, end=timezone.localdate(), scenarios=["healthy"], simple=True)
    customer = import_business(simulation.businesses[0], simulation.rows).customer
    case = Case(customer=customer, amount=20_000_00, term_months=24, rate=Decimal(14))
    workflow.save_case(case, by=install.user("analyst"))
    return decisions.decide(Decision(case=case, verdict="decline", reason="To copy."), by=install.user("analyst"))


def new_case(number, count, model, analysts, chance):
    status = chance.choices(list(STATUSES), STATUSES.values())[0]
    opened_at = timezone.now() - timedelta(days=1826 * (1 - number / count))
    customer = Customer(name=f"Borrower {number} Pty Ltd", owners=f"Owner {number}", industry=f"Trade {number % 90}")
    return Case(
        customer=customer,
        application_id=f"REF-{number}",
        applied_on=opened_at.date(),
        created_at=opened_at,
        status=status,
        due_at=opened_at + timedelta(days=2) if status in ("new", "in_review") else None,
        waiting_since=opened_at if status == "waiting" else None,
        assignee=chance.choice(analysts),
        product=f"Product {chance.randrange(6)}",
        broker=f"Broker {chance.randrange(300)}" if chance.random() < 0.7 else "",
        currency="NZD" if chance.random() < 0.05 else "AUD",
        amount=chance.randrange(5, 250) * 1000_00,
        outcome=chance.choice(["", "", "repaid", "repaid", "repaid", "defaulted"]) if status == "approved" else "",
        score=chance.uniform(20, 95),
        **{name: getattr(model, name) for name in ("term_months", "rate", "recommendation", "features", "facts")},
    )


def decide_all(cases, model, chance):
    """The copies have the model's result, and not its frozen rows, which no list or report reads."""
    for case in cases:
        case.decision = Decision(
            case=case,
            verdict="approve" if case.status == "approved" else "decline",
            recommendation=chance.choice(["approve", "refer", "decline"]),
            by=case.assignee,
            at=case.created_at,
            frequency=chance.choice(Decision.Frequency.values),
            result=model.result,
            **{name: getattr(case, name) for name in ("amount", "term_months", "rate")},
        )
    Decision.objects.bulk_create(case.decision for case in cases)
    for case in cases:
        Case.objects.filter(pk=case.pk).update(decision=case.decision)
    digests = DecisionDigest.objects.bulk_create(
        DecisionDigest(
            case=case,
            decision=case.decision,
            starts_on=case.applied_on,
            hours_to_decide=chance.expovariate(1 / 30),
            **{name: getattr(case.decision, name) for name in COPIED},
        )
        for case in cases
    )
    weaknesses = [feature.weakness for feature in FEATURES.values()]
    declines = (digest for digest in digests if digest.verdict == "decline")
    DeclineReason.objects.bulk_create(
        DeclineReason(digest=digest, text=text) for digest in declines for text in chance.sample(weaknesses, 3)
    )


def add_cases(count):
    model, chance = real_decision(), Random(0)
    analysts = [install.user("analyst", number) for number in range(1, 13)]
    for start in range(0, count, BATCH):
        numbers = range(start, min(start + BATCH, count))
        cases = [new_case(number, count, model.case, analysts, chance) for number in numbers]
        with transaction.atomic():
            Customer.objects.bulk_create(case.customer for case in cases)
            Case.objects.bulk_create(cases)
            decide_all([case for case in cases if case.status in ("approved", "declined")], model, chance)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")  # As autovacuum would have.


def measure(client, url, times):
    """The median milliseconds, by the clock and of this process's CPU."""
    assert client.get(url).status_code == 200, url
    began = time.process_time()
    wall = statistics.median(timed(client.get, url)[1] for _ in range(times))
    return wall * 1000, (time.process_time() - began) * 1000 / times


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", type=int, default=50_000)
    parser.add_argument("--times", type=int, default=5)
    arguments = parser.parse_args()
    prepare()
    if not Case.objects.exists():
        add_cases(arguments.cases)
    client = install.client("analyst")
    print(f"{Case.objects.filter(customer__is_sample=False).count():,} cases on {connection.vendor}\n  wall   cpu")
    for url in PAGES:
        wall, cpu = measure(client, url, arguments.times)
        print(f"{wall:6.0f}{cpu:6.0f}  {url}{f'  over {TARGET_MS} ms' if wall > TARGET_MS else ''}", flush=True)


if __name__ == "__main__":
    main()
