"""Deciding a case, and the second opinion that some decisions wait for. `controls` says what each may do."""

import hashlib
import json
from copy import copy
from dataclasses import asdict
from decimal import Decimal
from functools import partial

from django.contrib.auth.models import User
from django.urls import reverse

from core.errors import ConflictError, InputError
from core.notifications.inbox import mark_read, notify
from core.notifications.models import Notice
from lending.cases import signatories
from lending.cases.appeals import open_appeal_of
from lending.cases.assessments import coverages_of, save_summary
from lending.cases.clock import STATUS_FIELDS, set_status
from lending.cases.controls import DecisionCheck, approver_of, check_decision
from lending.cases.json_reports import cash_flow_report, full_report
from lending.cases.locking import CaseFigures, locked_for_decision, locked_with_figures
from lending.cases.models import Case, Decision, DecisionStatement, SecondOpinion
from lending.cases.tasks import queue_assessment
from lending.cases.timeline import log_event
from lending.scoring.calculation import CaseCalculation

Status = Case.Status


def fingerprint(calculation: CaseCalculation) -> str:
    """A hash of the figures and reasons shown to the analyst, used to detect a decision from a stale page."""
    shown = [cash_flow_report(calculation.analysis, {}), calculation.assessment.reasons]
    return hashlib.sha256(json.dumps(shown).encode()).hexdigest()[:16]


def decide(decision: Decision, *, by: User, seen: str = "") -> Decision:
    """Save `decision` with a snapshot of everything it was based on, and put it in force or leave it waiting.

    The caller sets the decision's case, verdict and reason, and the terms of an approval. An approval is assessed on
    those terms. `seen` is the `fingerprint` that the analyst was shown.
    """
    case, decision.by = decision.case, by

    def rehearse(figures: CaseFigures) -> None:
        _complete_terms(draft := copy(decision), figures.as_shown)
        calculation = check_decision(draft, figures).calculation
        calculation.serialize()
        full_report(calculation)

    approver = approver_of(decision)
    with locked_with_figures(case, decider=approver, by=by, expecting=Case.WORKABLE, rehearse=rehearse) as figures:
        decision.appeal = open_appeal_of(case)
        _complete_terms(decision, figures.as_shown)
        check = check_decision(decision, figures)
        if check.refusal:
            raise InputError(check.refusal)
        if seen and seen != fingerprint(check.as_shown):
            raise ConflictError("The figures changed after this page was loaded. Look at them again, then decide.")
        recommendation = check.calculation.assessment.recommendation
        if decision.verdict != recommendation and not decision.reason.strip():
            raise InputError(f"On these terms the recommendation is to {recommendation}. Write down why you differ.")

        _freeze(decision, check)
        save_summary(case, check.calculation)
        mark_read(Notice.objects.filter(url=reverse("cases:appeal", args=[case.pk])))  # It has now been heard.
        if check.may_come_into_force:
            _put_in_force(decision)
        else:
            _set_status(case, Status.AWAITING)
            text = f"{by}'s decision to {decision.verdict} {case}, for {case.customer}, waits for a second person."
            mail = f"{case} waits for your second opinion"
            notify(signatories.eligible_seconders(decision), text, decision.get_absolute_url(), about=case, mail=mail)
        _log_decision(decision)
    return decision


def _complete_terms(decision: Decision, calculation: CaseCalculation) -> None:
    case = decision.case
    if not decision.is_approval:
        decision.amount, decision.term_months, decision.rate = case.amount, case.term_months, case.rate
        decision.fees, decision.frequency, decision.conditions = 0, "", ""
        return
    left_out = [term for term in ("amount", "term_months", "rate") if getattr(decision, term) is None]
    for term in left_out:
        setattr(decision, term, getattr(case, term))
    amount = max(decision.amount or 0, 0)
    if case.product and amount and (priced := calculation.price(amount, decision.term_months)):
        decision.frequency = decision.frequency or priced.frequency
        if "rate" in left_out:
            decision.rate, decision.fees = Decimal(f"{priced.rate:.3f}"), decision.fees or priced.fees
    decision.frequency = decision.frequency or Decision.Frequency.MONTHLY
    if (decision.amount or 0) <= 0 or decision.fees < 0:
        raise InputError("An approval needs an amount above zero, and its fees cannot be negative.")


def _freeze(decision: Decision, check: DecisionCheck) -> None:
    case, calculation = decision.case, check.calculation
    decision.recommendation, decision.score = calculation.assessment.recommendation.value, calculation.assessment.score
    decision.needs_second, decision.second_reasons = not check.may_come_into_force, check.second_reasons
    decision.second_waived, decision.rests_on_own_acts = check.is_waived, check.rests_on_own_acts
    decision.standings = [asdict(standing) for standing in check.standings]
    decision.policy, decision.scorecard = check.policy if check.policy.pk else None, check.scorecard
    decision.classifiers = check.classifiers
    decision.statements = sorted({coverage.statement_id for coverage in coverages_of(case)})
    decision.adjustments = case.adjustments_in_words()
    decision.inputs, decision.rows = calculation.serialize()
    decision.result = full_report(calculation)
    decision.save()
    DecisionStatement.objects.bulk_create(
        DecisionStatement(decision=decision, statement_id=pk) for pk in decision.statements
    )


def _log_decision(decision: Decision) -> None:
    waiver = "with the second signature switched off" if decision.second_waived else ""
    log_event(
        decision.case,
        "decide",
        ", ".join(filter(None, [f"Decided to {decision.verdict}", decision.departure, waiver])),
        by=decision.by,
        text=decision.reason,
        decision=decision.pk,
        checksum=decision.checksum,
        needs_second=decision.needs_second,
        second_waived=decision.second_waived,
    )


def _set_status(case: Case, status: Case.Status) -> None:
    set_status(case, status)
    case.save(update_fields=[*STATUS_FIELDS, "decision"])


def _put_in_force(decision: Decision) -> None:
    case = decision.case
    case.decision = decision
    _set_status(case, Status.APPROVED if decision.is_approval else Status.DECLINED)
    if decision.is_approval:
        queue_assessment([case.customer_id])  # The customer's other cases now have this loan among their debts.


def take_back(decision: Decision, *, reason: str, by: User) -> None:
    """Put a locked case back as it was before this approval. The caller has ended any offer."""
    case, appeal = decision.case, decision.appeal
    case.decision, case.offer_status = appeal.decision if appeal else None, ""
    case.save(update_fields=["offer_status"])
    _set_status(case, Status.APPEALED if appeal else Status.IN_REVIEW)
    log_event(case, "move", "Took back the approval", by=by, text=reason, status=case.status, decision=decision.pk)
    text = f"{by} took back the approval of {case}, for {case.customer}. {reason}"
    mail = f"{by} took back the approval of {case}"
    notify([decision.by, case.assignee], text, case.get_absolute_url(), about=case, by=by, mail=mail)
    queue_assessment([case.customer_id])


def give_second_opinion(decision: Decision, *, agrees: bool, reason: str, by: User) -> SecondOpinion:
    """Agree, which puts the decision in force, or send the case back. Its decider may only send it back."""
    case, expecting = decision.case, [Status.AWAITING]
    check = partial(check_decision, decision, seconder=by)
    with (
        locked_with_figures(case, decider=approver_of(decision), by=by, expecting=expecting, rehearse=check)
        if agrees
        else locked_for_decision(case, by=by, expecting=expecting)
    ) as figures:
        if case.decisions.filter(pk__gt=decision.pk).exists():
            raise ConflictError("A later decision has taken the place of this one.")
        if figures:
            _agree(decision, check(figures))
        else:
            _send_back(decision, reason, by)
        opinion = SecondOpinion.objects.create(decision=decision, agrees=agrees, reason=reason, by=by)
        summary = "Agreed with the decision" if agrees else "Sent the decision back"
        log_event(case, "second", summary, by=by, text=reason, decision=decision.pk, agrees=agrees)
        _tell_of(opinion)
    return opinion


def _agree(decision: Decision, check: DecisionCheck) -> None:
    if check.refusal:
        raise InputError(check.refusal)
    if not check.may_come_into_force:
        raise ConflictError(f"The case has changed since this decision, so send it back. {' '.join(check.changes)}")
    _put_in_force(decision)


def _send_back(decision: Decision, reason: str, by: User) -> None:
    if refusal := signatories.why_not_send_back(decision, by):
        raise InputError(refusal)
    if not reason.strip():
        raise InputError("Say why the decision should not stand.")
    _set_status(decision.case, Status.APPEALED if decision.appeal_id else Status.IN_REVIEW)
    queue_assessment([decision.case.customer_id])  # Its summary was of the decision's terms.


def _tell_of(opinion: SecondOpinion) -> None:
    decision, case = opinion.decision, opinion.decision.case
    did = "agreed to" if opinion.agrees else "sent back"
    text = f"{opinion.by} {did} the decision to {decision.verdict} {case}, for {case.customer}. {opinion.reason}"
    mail = f"{opinion.by} {did} a decision on {case}"
    notify([decision.by, case.assignee], text.strip(), case.get_absolute_url(), about=case, by=opinion.by, mail=mail)
    mark_read(Notice.objects.filter(url=decision.get_absolute_url()))  # Nobody else need look at it now.
