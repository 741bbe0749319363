"""Deciding a case, and the second opinion that some decisions wait for."""

import hashlib
import json

from django.contrib.auth.models import User
from django.db import transaction

from core.errors import ConflictError, InputError
from lending.cases.appeals import eligible_analysts, open_appeal_of
from lending.cases.assessments import calculate_case, calculate_case_under, coverages_of, loan_of, rows_of, save_summary
from lending.cases.json_reports import cash_flow_report, full_report
from lending.cases.models import Case, Decision, DecisionStatement, SecondOpinion
from lending.cases.timeline import lock_case, log_event
from lending.policy.models import PolicyVersion
from lending.policy.scorecards import live_scorecard_for
from lending.scoring.calculation import CaseCalculation

Status = Case.Status


def fingerprint(calculation: CaseCalculation) -> str:
    """A hash of the figures and reasons shown to the analyst, used to detect a decision from a stale page."""
    shown = [cash_flow_report(calculation.analysis, {}), calculation.assessment.reasons]
    return hashlib.sha256(json.dumps(shown).encode()).hexdigest()[:16]


@transaction.atomic
def decide(decision: Decision, *, by: User, seen: str = "") -> Decision:
    """Save `decision` with a snapshot of everything it was based on, and update the case's status.

    The caller sets the decision's case, verdict and reason, and the terms of an approval. An approval is assessed on
    those terms. `seen` is the `fingerprint` that the analyst was shown.
    """
    case = decision.case
    lock_case(case)
    decision.appeal = open_appeal_of(case)
    _check_independent(decision, by)
    policy, scorecard = PolicyVersion.objects.in_force(), live_scorecard_for(case.customer)
    calculation = calculate_case_under(case, policy, scorecard)
    if seen and seen != fingerprint(calculation):
        raise ConflictError("The figures changed after this page was loaded. Look at them again, then decide.")
    _complete_terms(decision)
    if loan := loan_of(decision):
        calculation = calculation.for_loan(loan)

    decision.by = by
    decision.recommendation, decision.score = calculation.assessment.recommendation.value, calculation.assessment.score
    if decision.is_override and not decision.reason.strip():
        raise InputError(
            f"On these terms the recommendation is to {decision.recommendation}. Write down why you differ."
        )
    over_limit = (
        decision.verdict == Decision.Verdict.APPROVE
        and (decision.amount or 0) > calculation.policy.second_analyst_above
    )
    decision.policy, decision.scorecard = policy if policy.pk else None, scorecard
    decision.classifiers = sorted(rows_of(case).values_list("model_version_id", flat=True).distinct())
    decision.adjustments = case.adjustments_in_words()
    decision.inputs, decision.rows = calculation.serialize()
    decision.result = full_report(calculation)

    others = eligible_analysts(decision.appeal).exclude(pk=by.pk)
    decision.needs_second = (decision.is_override or over_limit) and others.exists()
    decision.save()
    statements = {coverage.statement_id for coverage in coverages_of(case)}
    DecisionStatement.objects.bulk_create(DecisionStatement(decision=decision, statement_id=pk) for pk in statements)
    save_summary(case, calculation)
    summary = ", ".join(filter(None, [f"Decided to {decision.verdict}", decision.departure]))
    log_event(case, "decide", summary, by=by, text=decision.reason, decision=decision.pk, checksum=decision.checksum)
    if decision.needs_second:
        _set_status(case, Status.AWAITING)
    else:
        _put_in_force(case, decision)
    return decision


def _complete_terms(decision: Decision) -> None:
    case = decision.case
    if decision.verdict == Decision.Verdict.DECLINE:
        decision.amount, decision.term_months, decision.rate = case.amount, case.term_months, case.rate
        decision.fees, decision.frequency, decision.conditions = 0, "", ""
        return
    for term in ("amount", "term_months", "rate"):
        if getattr(decision, term) is None:
            setattr(decision, term, getattr(case, term))
    decision.frequency = decision.frequency or Decision.Frequency.MONTHLY
    if (decision.amount or 0) <= 0 or decision.fees < 0:
        raise InputError("An approval needs an amount above zero, and its fees cannot be negative.")


def _check_independent(decision: Decision, analyst: User) -> None:
    if decision.appeal and decision.appeal.decision.by_id == analyst.pk:
        raise InputError("You made the decision that is being appealed, so another analyst must decide the appeal.")


def _set_status(case: Case, status: Case.Status) -> None:
    case.status = status
    case.save(update_fields=["status", "decision"])


def _put_in_force(case: Case, decision: Decision) -> None:
    case.decision = decision
    _set_status(case, Status.APPROVED if decision.verdict == Decision.Verdict.APPROVE else Status.DECLINED)


@transaction.atomic
def give_second_opinion(decision: Decision, *, agrees: bool, reason: str, by: User) -> SecondOpinion:
    """Agree, which puts the decision in force, or send the case back. The first analyst may only send it back."""
    case = decision.case
    lock_case(case, expecting=[Status.AWAITING])
    if case.decisions.filter(pk__gt=decision.pk).exists():
        raise ConflictError("A later decision has taken the place of this one.")
    if agrees and by == decision.by:
        raise InputError("A different analyst must agree to your decision.")
    _check_independent(decision, by)
    if not agrees and not reason.strip():
        raise InputError("Say why the decision should not stand.")
    if agrees and decision.verdict == Decision.Verdict.APPROVE:
        _check_no_new_holds(decision)
    opinion = SecondOpinion.objects.create(decision=decision, agrees=agrees, reason=reason, by=by)
    summary = "Agreed with the decision" if agrees else "Sent the decision back"
    log_event(case, "second", summary, by=by, text=reason, decision=decision.pk, agrees=agrees)
    if agrees:
        _put_in_force(case, decision)
    else:
        _set_status(case, Status.APPEALED if decision.appeal else Status.IN_REVIEW)
    return opinion


def _check_no_new_holds(decision: Decision) -> None:
    """Refuse if a hold has appeared since the approval was made, because neither analyst has considered it."""
    known = {hold["key"] for hold in decision.result["assessment"]["holds"]}
    if new := [hold.reason for hold in calculate_case(decision.case).assessment.holds if hold.key not in known]:
        raise ConflictError(f"This is new since the approval was made, so send it back: {' '.join(new)}")
