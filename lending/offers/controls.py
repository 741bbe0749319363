"""Whether an approval still stands, and who may settle its offer. The acts and their pages both ask here."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from django.contrib.auth.models import User
from django.utils import timezone

from core.access.roles import Can
from lending.cases import signatories
from lending.cases.assessments import calculate_case_under
from lending.cases.locking import CaseFigures, locked_with_figures
from lending.cases.models import Case, Decision
from lending.cases.standings import CaseStanding
from lending.cashflow.missing_data import spoken
from lending.offers.models import LoanOffer, checksum_of, last_day_to_settle
from lending.policy.models import PolicyVersion


@contextmanager
def locked_with_changes(case: Case, *, by: User) -> Iterator[list[str]]:
    """Lock an approved case, and give its `changes_since_approval`. Its figures are worked out before the lock."""
    rehearsed: list[tuple[CaseFigures, list[str]]] = []

    def rehearse(figures: CaseFigures) -> None:
        rehearsed[:] = (
            [(figures, list(_weakened(case, case.decision)))] if case.decision and case.decision.is_intact() else []
        )

    with locked_with_figures(case, decider=None, by=by, expecting=[Case.Status.APPROVED], rehearse=rehearse) as figures:
        yield changes_since_approval(case, next((found for seen, found in rehearsed if seen is figures), None))


def changes_since_approval(case: Case, weakened: list[str] | None = None) -> list[str]:
    """Each reason why the case's approval no longer stands. With none, it may be offered and settled."""
    decision = case.decision
    if case.status != Case.Status.APPROVED or decision is None:
        return ["No approval is in force."]
    if case.outcome:
        return ["The loan already has an outcome."]
    if not decision.is_intact():
        return ["The decision does not match its checksum."]
    if (last := last_day_to_settle(decision)) < timezone.localdate():
        return [f"The approval ran out on {spoken(last)}."]
    return [*_approvals_since_lapse(case), *(_weakened(case, decision) if weakened is None else weakened)]


def _approvals_since_lapse(case: Case) -> Iterator[str]:
    """A loan that was decided while this one was lapsed did not count it, in its cover or against the limit."""
    lapsed = case.offers.last() if case.offer_status == Case.OfferStatus.LAPSED else None
    if lapsed:
        others = case.customer.cases.exclude(offer_status=Case.OfferStatus.LAPSED)
        for other in others.filter(decisions__at__gte=lapsed.ended_at).distinct():
            if other.approval():
                yield f"{other} was approved after this offer lapsed, without counting it as a debt."


def _weakened(case: Case, decision: Decision) -> Iterator[str]:
    """Judged by the decision's own policy and scorecard. Later loans are left out, since each counted this one."""
    then, now = decision.stored_calculation(), calculate_case_under(case, PolicyVersion(), None)
    earlier = {commitment.key for commitment in then.request.commitments}
    request = replace(now.request, commitments=tuple(one for one in now.request.commitments if one.key in earlier))
    now = replace(now, request=request, policy=then.policy, scorecard=then.scorecard)
    stored = CaseStanding(**decision.standings[0]) if decision.standings else CaseStanding.of(then)
    return CaseStanding.of(now).worse_than(stored)


def why_not_settle(offer: LoanOffer, user: User) -> str:
    """Settling checks the acceptance and the evidence, so it falls to somebody who recorded none of them."""
    if not signatories.may(user, Can.SECOND, offer.case):
        return "Only an analyst or an admin can settle this offer."
    if is_second_waived(offer, user):
        return ""
    recorders = {offer.acceptance_by, *(condition.by for condition in offer.conditions.select_related("by"))}
    if user in recorders:
        return "You recorded the acceptance or a condition, so another analyst or an admin must check them and settle."
    for recorder in filter(None, recorders):
        if signatories.gave_password(user, to=recorder, case=offer.case):
            return f"You gave {recorder} a password since this case was opened, so somebody else must settle."
    return ""


def is_second_waived(offer: LoanOffer, user: User) -> bool:
    is_switched_off = PolicyVersion.objects.in_force().policy.one_person_lender
    return is_switched_off and signatories.analysts_of(offer.case) == [user]


def eligible_settlers(offer: LoanOffer) -> list[User]:
    return [user for user in signatories.users_who_may(Can.SECOND, offer.case) if not why_not_settle(offer, user)]


def fingerprint(offer: LoanOffer) -> str:
    """A hash of the evidence shown to the person who settles, used to detect a stale page."""
    evidence = list(offer.conditions.values_list("pk", "status", "evidence", "document", "by"))
    return checksum_of([offer.checksum, offer.status, evidence])[:16]
