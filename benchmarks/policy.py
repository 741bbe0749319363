"""How long a draft of the credit policy takes to try on past cases.

python -m benchmarks.policy [--cases 10000]
"""

from benchmarks import install  # isort: skip

import argparse
import time
from itertools import cycle, islice
from random import Random

from casemanager.demo.past_loans import add_past_loans
from casemanager.install import prepare_database
from lending.cases.models import Case
from lending.cases.outcomes import record_attributes
from transactions.ledger.models import Customer

TARGET_SECONDS = 5
DRAFT = {
    "settings": {"cover_floor": 1.5, "living_allowance": "50000", "approve_from": 65},
    "rules": [
        {"when": "monthly_revenue < 20000", "then": "decline"},
        {"when": "tax_arrears > 0 or debt_collectors > 0", "then": "refer"},
        {"when": "passes_on_one_cover = 1 and amount > 2 * monthly_revenue", "then": "refer"},
    ],
}


def add_cases(count):
    """Copies of 20 simulated loans, each with a customer of its own."""
    add_past_loans(20)
    chance = Random(0)
    copied = ("applied_on", "amount", "term_months", "rate", "status", "outcome", "recommendation", "features", "facts")
    customers = Customer.objects.bulk_create(
        Customer(name=f"Borrower {number}", industry=f"Trade {number % 20}", state=chance.choice(Customer.State.values))
        for number in range(count)
    )
    loans = islice(cycle(Case.objects.values(*copied)), count)
    Case.objects.bulk_create(Case(customer=one, **loan) for one, loan in zip(customers, loans, strict=True))
    record_attributes({one.pk: {"sex": chance.choice(["female", "male"])} for one in customers}, by=None)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", type=int, default=10_000)
    count = parser.parse_args().cases
    prepare_database()
    add_cases(count)
    client = install.client("admin")
    client.get("/api/v1/policies/in-force/")
    wall, cpu = time.perf_counter(), time.process_time()
    answer = client.post("/api/v1/policies/try/", DRAFT, content_type="application/json").json()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    assert answer["cases"] == count
    print(f"{count:,} cases, {len(answer['changed']):,} changed: {wall:.2f} s, {cpu:.2f} s of CPU")
    print(f"The target is {TARGET_SECONDS} s for 10,000.")


if __name__ == "__main__":
    main()
