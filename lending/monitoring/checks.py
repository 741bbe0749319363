"""Checks one running loan: reads the borrower's statements, applies the rules, and sees what more could be lent."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
from django.utils import timezone

from core.db.batched_writes import Atomic
from lending.cases.assessments import COMMITMENT_PREFIX, calculate_case
from lending.cases.changes import update_cases
from lending.cases.locking import bring_up_to_date
from lending.cases.models import Case, Decision
from lending.cases.tasks import queue_assessment
from lending.cases.timeline import lock_case
from lending.cashflow.loans import Adjustments, Commitment
from lending.cashflow.missing_data import DAYS_A_MONTH
from lending.monitoring import reviews
from lending.monitoring.evidence import Observation, last_days
from lending.monitoring.further_loans import find_further_loan
from lending.monitoring.models import RUNNING, MonitoredLoan, MonitoringPolicy
from lending.monitoring.observe import observe
from lending.monitoring.repayments import OwnLoan
from lending.monitoring.rules import evaluate, parse_rule
from lending.offers.models import LoanOffer
from lending.scoring.calculation import CaseCalculation
from lending.scoring.facts import FACTS, Facts, loan_facts, table_of
from lending.scoring.offers import Offer
from lending.scoring.rules import MET

YEAR = timedelta(days=365)


def check_loan(loan: MonitoredLoan, *, atomic: Atomic) -> None:
    """The work is done outside any lock. If something changes meanwhile, it is dropped, since another check follows."""
    running = Case.objects.filter(RUNNING, pk=loan.case_id).select_related("customer", "decision")
    if case := running.first():
        bring_up_to_date(case.customer)  # It may count as a change itself, so it comes first.
    stored = MonitoredLoan.objects.filter(pk=loan.pk)
    changes = stored.values_list("changes", flat=True).first() or 0
    policy, unchanged = MonitoringPolicy.objects.in_force(), stored.filter(changes=changes).select_for_update()
    case = running.first()
    found = _examine(case, case.decision, policy) if case and case.decision else None
    with atomic():
        if not stored.exists():
            return
        lock_case(loan.case, expecting=Case.Status.values)
        if not unchanged.first() or running.exists() != bool(found):
            return
        if found:
            seen, fields = found
            reviews.follow_rules(loan.case, policy.review_rules, seen)
            unchanged.update(**fields, changes_checked=changes)
            _record_arrears(loan.case, len(seen.counts.get("missed_repayments", ())))
        else:
            reviews.clear_reviews(loan.case, "The loan is no longer running.")
            loan.delete()


def _record_arrears(case: Case, missed: int) -> None:
    """They hold the customer's other cases, and add to the exposure."""
    if missed != case.missed_repayments:
        update_cases([case.pk], "arrears", missed_repayments=missed)
        queue_assessment([case.customer_id])


def _examine(case: Case, decision: Decision, policy: MonitoringPolicy) -> tuple[Observation, dict[str, object]]:
    today, loans = timezone.localdate(), dict(_paid_out_loans(case))
    own = loans.pop(case.pk, None)
    whole = _calculate(case, decision, start=case.period_start, today=today)
    start = whole.analysis.coverage.end - YEAR + timedelta(days=1)
    recent = _calculate(case, decision, start=start, today=today) if start > whole.analysis.coverage.start else whole
    seen = observe(
        whole.analysis,
        known_to=last_days(decision.stored_calculation().books),
        loan=own,
        other_loans=list(loans.values()),
        names=[policy.statement_name or whole.policy.lender_name],
        case_facts=_case_facts(recent, decision),
        today=today,
    )
    began = (own and own.settled_on) or timezone.localdate(decision.at)
    ends_on = began + timedelta(days=decision.term_months * DAYS_A_MONTH)
    if seen.statements_to >= ends_on:  # No more statements are needed.
        seen = replace(seen, levels={**seen.levels, "days_since_statements": None})
    is_latest = not case.customer.cases.filter(RUNNING, decision__gt=decision.pk).exists()
    is_wanted = own and is_latest and evaluate(parse_rule(policy.offer_more_when), [seen.facts])[0] == MET
    further = find_further_loan(recent, product=case.product) if is_wanted else None
    return seen, {
        "checked_on": today,
        "statements_to": seen.statements_to,
        "ends_on": ends_on,
        "facts": seen.facts,
        "further_amount": further and further.loan.amount,
        "further_terms": _terms(further) if further else "",
    }


def _paid_out_loans(case: Case) -> Iterator[tuple[int, OwnLoan]]:
    """Each of the customer's loans from us, by its case's id. One that has ended still explains its old rows."""
    cases = case.customer.cases.filter(offer_status__in=Case.PAID_OUT)
    settled = LoanOffer.objects.filter(case__in=cases, status=LoanOffer.Status.SETTLED)
    dates = {pk: days for pk, *days in settled.values_list("case", "settled_on", "first_repayment_on")}
    approvals = Decision.objects.in_force().filter(case__in=cases, verdict=Decision.Verdict.APPROVE)
    for one in approvals.without_snapshots():
        if one.loan:
            yield (
                one.case_id,
                OwnLoan(str(one.case_id), one.loan, timezone.localdate(one.at), *dates.get(one.case_id, ())),
            )


def _calculate(case: Case, decision: Decision, *, start: date | None, today: date) -> CaseCalculation:
    """The borrower as a new case would find them today, with this loan among their debts and no other asked for."""
    now = copy(case)
    now.applied_on, now.period_start, now.period_end = today, start, None
    calculation = calculate_case(now)
    request, approved_on = calculation.request, timezone.localdate(decision.at)
    ours = [Commitment(f"{COMMITMENT_PREFIX}{case.pk}", decision.loan, approved_on)] if decision.loan else []
    adjustments = Adjustments(position_kinds=request.adjustments.position_kinds)
    request = replace(request, loan=None, commitments=(*request.commitments, *ours), adjustments=adjustments)
    return replace(calculation, request=request)


def _case_facts(calculation: CaseCalculation, decision: Decision) -> Facts:
    """The credit policy's facts. Those of the request are the loan's own terms."""
    assessment = calculation.assessment
    score = np.array(assessment.score, dtype=float)
    facts = assessment.policy.with_verdict_facts(table_of([assessment.facts]), score).select(list(FACTS))
    return facts.row(0, named=True) | (loan_facts(decision.loan) if decision.loan else {})


def _terms(offer: Offer) -> str:
    terms = f"{offer.loan.term_months} months at {offer.loan.rate:g}%"
    return f"{offer.product}, {terms}" if offer.product else terms
