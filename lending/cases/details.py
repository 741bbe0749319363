"""The facts that a policy's rules read from outside the statements' rows."""

from lending.cases.models import Case
from lending.scoring.facts import CHECK_SOURCES, Facts
from transactions.alerts.run_rules import open_alerts
from transactions.enrichment.models import Check
from transactions.ledger.models import Coverage

NEVER_CHECKED = "none"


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
