"""The facts that a policy's rules read from outside the statements' rows."""

from lending.cases.models import Case, Decision
from lending.scoring.facts import CHECK_SOURCES, Facts
from lending.scoring.products import GRADES
from transactions.alerts.run_rules import open_alerts
from transactions.enrichment.models import Check
from transactions.ledger.models import Coverage, Customer

NEVER_CHECKED = "none"
_CHECK_RESULTS = [*(one for one in Check.Outcome.values if one != Check.Outcome.UNAVAILABLE), NEVER_CHECKED]
# A rule that compares one of these facts with any other text would come out the same for every case.
POSSIBLE_TEXTS = {
    **{f"check_{source}": _CHECK_RESULTS for source in CHECK_SOURCES},
    "frequency": Decision.Frequency.values,
    "grade": list(GRADES),
    "state": Customer.State.values,
}


def find_details(case: Case, coverages: list[Coverage]) -> Facts:
    customer = case.customer
    checks = Check.objects.filter(customer=customer).answered().order_by("as_at", "pk")
    latest = dict(checks.values_list("source", "outcome"))
    return {
        **{f"check_{source}": latest.get(source, NEVER_CHECKED) for source in CHECK_SOURCES},
        "balance_breaks": len({one.statement_id for one in coverages if one.reconciled is False}),
        "edited_statements": len({one.statement_id for one in coverages if one.statement.edited}),
        "fraud_alerts": open_alerts(customer).count(),
        "industry": customer.industry,
        "state": customer.state,
        "abn": customer.abn,
        "purpose": case.purpose,
    }
