"""Holds: problems that send a case to an analyst regardless of its score.

These come from statements, register checks, earlier loans and fraud alerts. Those from the transactions themselves
are in `lending.scoring.assessment`. A hold's key names its cause, so that clearing one hides no later problem.
"""

import hashlib
from collections.abc import Iterator

from django.db.models import Max, Q, QuerySet
from django.template.defaultfilters import pluralize

from lending.cases.models import Adjustment, Case
from lending.cases.statement_holds import (
    corrected_statements,
    linked_customers,
    other_holders,
    unlike_statements,
    unread_files,
)
from lending.scoring.assessment import Hold
from transactions.alerts.models import FraudLabel
from transactions.alerts.run_rules import open_alerts
from transactions.enrichment.checks import abn_is_cancelled
from transactions.enrichment.models import RECORDED_SOURCES, Check
from transactions.ledger.models import Coverage, Customer, Statement

MAX_LINES_SHOWN = 5


def find_holds(case: Case, coverages: list[Coverage]) -> Iterator[Hold]:
    for source in HOLD_SOURCES:
        yield from source(case, coverages)


def statements_of(customer: Customer) -> QuerySet[Statement]:
    """The customer's own statements, and the files of many customers that hold one of their accounts."""
    shared = Coverage.objects.filter(account__customer=customer).values("statement")
    return Statement.objects.filter(Q(customer=customer) | Q(pk__in=shared))


def _balance_breaks(case: Case, coverages: list[Coverage]) -> Iterator[Hold]:
    for coverage in coverages:
        if coverage.reconciled is False:
            lines = ", ".join(str(place["line"]) for place in coverage.breaks[:MAX_LINES_SHOWN])
            where = f" at line {lines}" if lines else ""
            yield Hold(f"break:{coverage.pk}", f"The balances in {coverage.statement} do not tie{where}.")


def _edited_statements(case: Case, coverages: list[Coverage]) -> Iterator[Hold]:
    for statement in dict.fromkeys(coverage.statement for coverage in coverages if coverage.statement.edited):
        yield Hold(f"edited:{statement.pk}", f"{statement} shows signs of editing.")


def _unready_statements(case: Case, coverages: list[Coverage]) -> Iterator[Hold]:
    for statement in statements_of(case.customer).exclude(status=Statement.Status.READY).order_by("pk"):
        work = "removal" if statement.status == Statement.Status.REMOVING else "import"
        yield Hold(f"unready:{statement.pk}", f"{statement} is not in the figures: its {work} has not finished.")


def _cancelled_abn(case: Case, coverages: list[Coverage]) -> Iterator[Hold]:
    if abn_is_cancelled(case.customer):
        yield Hold(f"abn:{case.customer.abn}", "The business register shows this ABN as cancelled.")


def _concerns(case: Case, coverages: list[Coverage]) -> Iterator[Hold]:
    """A recorded concern stands until it is cleared. A register's stands until that register answers otherwise."""
    standing: dict[object, Check] = {}
    for check in Check.objects.filter(customer=case.customer).answered().defer("answer").order_by("as_at", "pk"):
        question = check.pk if check.source in RECORDED_SOURCES else (check.source, check.register_name or check.query)
        # The same answer again keeps the first one's key, so a hold that was cleared stays cleared.
        if (last := standing.get(question)) is None or (last.outcome, last.summary) != (check.outcome, check.summary):
            standing[question] = check
    for check in standing.values():
        if check.outcome == Check.Outcome.CONCERN:
            yield Hold(f"check:{check.pk}", f"{check} raised a concern: {check.summary}")


def _unpaid_loans(case: Case, coverages: list[Coverage]) -> Iterator[Hold]:
    """What became of the customer's other loans from us, which the statements that they chose to send may not show."""
    if case.outcome or case.offer_status == Case.OfferStatus.SETTLED:
        return
    unpaid = Q(outcome=Case.Outcome.DEFAULTED) | Q(outcome="", missed_repayments__gt=0)
    loans = case.customer.cases.filter(unpaid, status=Case.Status.APPROVED, offer_status__in=Case.PAID_OUT)
    for loan in loans.exclude(pk=case.pk).only("customer", "outcome", "missed_repayments").order_by("pk"):
        if loan.outcome:
            yield Hold(f"default:{loan.pk}", f"The customer defaulted on our loan in {loan}.")
        else:
            missed = loan.missed_repayments
            behind = f"{missed:,} instalment{pluralize(missed)} behind"
            yield Hold(f"arrears:{loan.pk}:{missed}", f"The customer is {behind} on our loan in {loan}.")


def _open_alerts(case: Case, coverages: list[Coverage]) -> Iterator[Hold]:
    """An alert is reopened by a new fraud label, which makes it a new cause."""
    alerts = open_alerts(case.customer).values_list("pk").annotate(label=Max("transaction__fraud_marks", default=0))
    causes = {f"alert:{pk}:{label}" for pk, label in alerts}
    return _hold_for(case, "alerts", causes, "fraud alert is open", "fraud alerts are open")


def _fraud_labels(case: Case, coverages: list[Coverage]) -> Iterator[Hold]:
    theirs = FraudLabel.objects.filter(transaction__customer=case.customer).values("pk")  # This reads only indexes.
    labels = FraudLabel.objects.in_force().filter(pk__in=theirs, verdict=FraudLabel.Verdict.FRAUD)
    causes = {f"label:{pk}" for pk in labels.values_list("pk", flat=True)}
    return _hold_for(case, "fraud", causes, "transaction is marked as fraud", "transactions are marked as fraud")


def _hold_for(case: Case, kind: str, causes: set[str], one: str, many: str) -> Iterator[Hold]:
    """One hold for those of `causes` that no clearance has covered, if there are any."""
    clearances = case.adjustments.filter(kind=Adjustment.Kind.HOLD).values_list("causes", flat=True) if causes else []
    if new := tuple(sorted(causes.difference(*clearances))):
        since = f", {len(new):,} of them since the hold was cleared" if len(new) < len(causes) else ""
        key = hashlib.sha256(" ".join(new).encode()).hexdigest()[:16]
        yield Hold(f"{kind}:{key}", f"{len(causes):,} {one if len(causes) == 1 else many}{since}.", new)


HOLD_SOURCES = (
    _balance_breaks,
    _edited_statements,
    _unready_statements,
    unread_files,
    other_holders,
    linked_customers,
    unlike_statements,
    corrected_statements,
    _cancelled_abn,
    _concerns,
    _unpaid_loans,
    _open_alerts,
    _fraud_labels,
)
