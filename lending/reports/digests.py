"""Keeps each case's `DecisionDigest` in step with its decision in force, in the transaction that changes it."""

from datetime import timedelta

from django.utils import timezone

from lending.cases.models import Case, Decision, Event
from lending.offers.models import LoanOffer
from lending.reports.decline_reasons import decline_reasons
from lending.reports.models import DecisionDigest, DeclineReason

COPIED = (
    "by_id",
    "verdict",
    "recommendation",
    "rests_on_own_acts",
    "amount",
    "fees",
    "term_months",
    "rate",
    "frequency",
)


def update_digest(*, event: Event, **_: object) -> None:
    stored = Case.objects.filter(pk=event.case_id)
    digests = DecisionDigest.objects.filter(pk=event.case_id)
    in_force, digested, hours, opened_at, waited = stored.values_list(
        "decision", "digest__decision", "digest__hours_to_decide", "created_at", "waited"
    ).get()
    if in_force != digested:
        digests.delete()
        if in_force:
            taken = max(event.at - opened_at - waited, timedelta()) / timedelta(hours=1)
            _digest(in_force, hours_to_decide=taken if hours is None else hours)
    if event.action == "settled":
        settled = LoanOffer.objects.filter(case=event.case_id, status=LoanOffer.Status.SETTLED)
        digests.update(starts_on=settled.values("settled_on"), first_repayment_on=settled.values("first_repayment_on"))


def _digest(decision_id: int, *, hours_to_decide: float) -> None:
    decision = Decision.objects.defer("rows", "inputs").get(pk=decision_id)
    digest = DecisionDigest.objects.create(
        case_id=decision.case_id,
        decision=decision,
        starts_on=timezone.localdate(decision.at),
        hours_to_decide=hours_to_decide,
        **{name: getattr(decision, name) for name in COPIED},
    )
    if not decision.is_approval:
        texts = decline_reasons(decision.result["assessment"])
        DeclineReason.objects.bulk_create(DeclineReason(digest=digest, text=text) for text in texts)
