"""Holds: problems that send a case to an analyst regardless of its score.

These come from statement checks, the business register and fraud alerts. Holds that come from the transactions
themselves are in `lending.scoring.assessment`.
"""

from collections.abc import Iterator

from django.db.models import Count, Max

from lending.cases.models import Case
from lending.scoring.assessment import Hold
from transactions.alerts.models import FraudLabel
from transactions.alerts.run_rules import open_alerts
from transactions.enrichment.checks import abn_is_cancelled
from transactions.ledger.models import Coverage, Customer

MAX_LINES_SHOWN = 5


def find_holds(case: Case, coverages: list[Coverage]) -> Iterator[Hold]:
    """Yield the case's holds. Each key includes the id of its latest cause, so clearing one hides no later problem."""
    for coverage in coverages:
        if coverage.reconciled is False:
            lines = ", ".join(str(place["line"]) for place in coverage.breaks[:MAX_LINES_SHOWN])
            where = f" at line {lines}" if lines else ""
            yield Hold(f"break:{coverage.pk}", f"The balances in {coverage.statement} do not tie{where}.")
    for statement in dict.fromkeys(coverage.statement for coverage in coverages if coverage.statement.edited):
        yield Hold(f"edited:{statement.pk}", f"{statement} shows signs of editing.")
    for statement in case.customer.statements.unready().order_by("pk"):
        yield Hold(f"unready:{statement.pk}", f"{statement} is not in the figures: its import has not finished.")
    if abn_is_cancelled(case.customer):
        yield Hold(f"abn:{case.customer.abn}", "The business register shows this ABN as cancelled.")
    yield from _fraud_holds(case.customer)


def _fraud_holds(customer: Customer) -> Iterator[Hold]:
    marks = FraudLabel.objects.in_force().filter(transaction__customer=customer, verdict=FraudLabel.Verdict.FRAUD)
    for key, found, one, many in (
        ("alerts", open_alerts(customer), "fraud alert is open", "fraud alerts are open"),
        ("fraud", marks, "transaction is marked as fraud", "transactions are marked as fraud"),
    ):
        count, latest = found.aggregate(Count("pk"), Max("pk")).values()
        if count:
            yield Hold(f"{key}:{latest}", f"{count:,} {one if count == 1 else many}.")
