"""An offer's life: issued, then accepted, then settled, unless it lapses or its approval is taken back."""

from collections.abc import Collection, Mapping
from datetime import date, timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from core.errors import ConflictError, InputError
from lending.cases import decisions
from lending.cases.models import Case, Decision, Document
from lending.cases.tasks import queue_assessment
from lending.cases.timeline import lock_case, log_event
from lending.cashflow.missing_data import spoken
from lending.cashflow.repayment_dates import usual_first_repayment
from lending.offers import controls, notices
from lending.offers.letters import blank_names, write_letter
from lending.offers.models import Condition, LoanOffer, OfferTemplate, checksum_of, last_day_to_settle

Status = LoanOffer.Status
APPROVED = [Case.Status.APPROVED]
MAX_DAYS_TO_FIRST_REPAYMENT = 366


def approval_of(case: Case) -> Decision:
    if case.status != Case.Status.APPROVED or case.decision is None:
        raise ConflictError("This case has no approval in force.")
    return case.decision


def draft_offer(
    case: Case, *, by: User, expires_on: date | None = None, blanks: Mapping[str, str] | None = None
) -> LoanOffer:
    """The unsaved offer that `issue_offer` would make."""
    decision, template, today = approval_of(case), OfferTemplate.objects.in_force(), timezone.localdate()
    if (loan := decision.loan) is None:
        raise InputError("The approval has no amount.")
    last = last_day_to_settle(decision)
    if expires_on and not today <= expires_on <= last:
        raise InputError(f"The last day to accept must lie between today and {spoken(last)}, when the approval ends.")
    expires_on = expires_on or min(today + timedelta(days=template.days_to_accept), last)
    letter = write_letter(decision, loan, template, on=today, expires_on=expires_on, blanks=blanks)
    terms = {"amount": loan.amount, "expires_on": expires_on, "letter": letter, "checksum": checksum_of(letter)}
    return LoanOffer(case=case, decision=decision, issued_by=by, **terms)


def issue_offer(
    case: Case,
    *,
    by: User,
    expires_on: date | None = None,
    replaces: int | None = None,
    seen: str = "",
    blanks: Mapping[str, str] | None = None,
) -> LoanOffer:
    """Issue the approval's letter. `replaces` is the id of the offer that is still open, if there is one.

    `seen` is the checksum of the draft that the analyst read. `blanks` gives the words for each of `blank_names`.
    """
    with controls.locked_with_changes(case, by=by) as changes:
        earlier = case.offers.exclude(status__in=[Status.LAPSED, Status.REPLACED]).first()
        if earlier and earlier.status != Status.OFFERED:
            raise ConflictError(f"{earlier} is {earlier.status}, so it cannot be replaced.")
        if replaces != (earlier and earlier.pk):
            raise ConflictError(f"{earlier} is already open." if earlier else "The offer to replace has ended.")
        _require_standing(changes)
        offer = draft_offer(case, by=by, expires_on=expires_on, blanks=blanks)
        if unfilled := [f"{{{name}}}" for name in blank_names(case) if not (blanks or {}).get(name)]:
            raise InputError(f"The letter has no value for {', '.join(unfilled)}. Fill in its blanks, then issue it.")
        if seen and seen != offer.checksum:
            raise ConflictError("The letter changed after this page was loaded. Read it again, then issue it.")
        if earlier:
            _end(earlier, Status.REPLACED, by=by)
        offer.save()
        _add_conditions(offer, carried_from=earlier)
        summary = f"Issued {offer}" + (f" in place of {earlier}" if earlier else "")
        _log(offer, "offer", summary, by=by, checksum=offer.checksum, replaces=replaces)
    return offer


def _add_conditions(offer: LoanOffer, *, carried_from: LoanOffer | None) -> None:
    """Evidence carries over from an offer that is replaced, but not from one that lapsed."""
    earlier = {condition.text: condition for condition in carried_from.conditions.all()} if carried_from else {}
    conditions = [earlier.get(text) or Condition(text=text) for text in offer.letter["conditions"]]
    for condition in conditions:
        condition.pk, condition.offer = None, offer
    Condition.objects.bulk_create(conditions)


@transaction.atomic
def mark_condition(
    condition: Condition, status: str, *, by: User, evidence: str = "", document: Document | None = None
) -> None:
    """Record that an open condition is met or waived, or open one again."""
    offer = condition.offer
    _lock(offer, expecting=LoanOffer.LIVE)
    condition.refresh_from_db()
    is_reopening = status == Condition.Status.OPEN
    if is_reopening == (condition.status == Condition.Status.OPEN):
        raise ConflictError(f"This condition is already {condition.status}.")
    if status == Condition.Status.WAIVED and not evidence.strip():
        raise InputError("Say why the condition is waived.")
    if status == Condition.Status.MET and not (evidence.strip() or document):
        raise InputError("Give the evidence: a document, or a note of what you saw.")
    _check_document(offer, document)
    recorder = condition.by
    condition.status, condition.evidence, condition.document = status, evidence, document
    condition.by, condition.at = by, timezone.now()
    if is_reopening:
        condition.evidence, condition.document, condition.by, condition.at = "", None, None, None
    condition.save()
    summary = "Opened a condition again" if is_reopening else f"Marked a condition as {status}"
    text = "\n".join(filter(None, [condition.text, evidence]))
    details = {"condition": condition.pk, "condition_status": status, "document": condition.document_id}
    _log(offer, "condition", summary, by=by, text=text, **details)
    if is_reopening:
        notices.tell_of(offer, f"has a condition that {by} opened again", by=by, also=recorder)
    notices.ask_to_settle(offer, by=by)


def accept_offer(
    offer: LoanOffer, *, signatory: str, by: User, on: date | None = None, signed_copy: Document | None = None
) -> None:
    """Record that the applicant accepted. A letter that was signed in time may be recorded after the offer expires."""
    on = on or timezone.localdate()
    is_late = offer.expires_on < timezone.localdate()
    with controls.locked_with_changes(offer.case, by=by) if is_late else transaction.atomic() as changes:
        _lock(offer, expecting=[Status.OFFERED, Status.LAPSED] if is_late else [Status.OFFERED])
        if not offer.awaits_acceptance:
            raise ConflictError(f"{offer} was ended, or another has taken its place, so it cannot be accepted.")
        _check_acceptance(offer, on, signed_copy, is_late=is_late)
        _require_standing(changes or [])
        accepted = {"status": Status.ACCEPTED, "accepted_on": on, "acceptance_by": by, "signatory": signatory}
        values = {**accepted, "signed_copy": signed_copy, "is_reminded": False, "ended_at": None, "lapse_reason": ""}
        for name, value in values.items():
            setattr(offer, name, value)
        offer.save(update_fields=values)
        summary = f"Recorded that {offer} was accepted" + (f" on {spoken(on)}, before it expired" if is_late else "")
        _log(offer, "offer_accepted", summary, by=by, text=f"Accepted by {signatory}.")
        notices.tell_of(offer, "was accepted", by=by)
        notices.ask_to_settle(offer, by=by)


def _check_acceptance(offer: LoanOffer, on: date, signed_copy: Document | None, *, is_late: bool) -> None:
    if not timezone.localdate(offer.issued_at) <= on <= timezone.localdate():
        raise InputError("The day of acceptance lies between the offer's date and today.")
    if on > offer.expires_on:
        raise ConflictError(f"{offer} expired on {spoken(offer.expires_on)}. If it was signed later, issue a new one.")
    if is_late and not signed_copy:
        raise InputError("The offer has expired, so add the signed letter to show that it was accepted in time.")
    _check_document(offer, signed_copy)


@transaction.atomic
def lapse_offer(offer: LoanOffer, *, reason: str, by: User | None) -> None:
    """End an offer that will not be settled. Its loan stops counting as one of the customer's debts."""
    _lock(offer, expecting=LoanOffer.LIVE)
    offer.lapse_reason = reason
    _end(offer, Status.LAPSED, by=by, also_save=["lapse_reason"])
    _log(offer, "offer_lapsed", f"{offer} lapsed", by=by, text=reason)
    notices.tell_of(offer, "has lapsed", by=by)


@transaction.atomic
def lapse_if_expired(offer: LoanOffer) -> None:
    lock_case(offer.case, expecting=Case.Status.values)
    offer.refresh_from_db()
    if offer.has_expired:
        lapse_offer(offer, reason=f"It was not {offer.next_status} by {spoken(offer.last_day)}.", by=None)


def settle_offer(
    offer: LoanOffer, *, by: User, on: date | None = None, first_repayment_on: date | None = None, seen: str = ""
) -> None:
    """Record that the loan is paid out. `seen` is the `controls.fingerprint` that the person was shown."""
    with controls.locked_with_changes(offer.case, by=by) as changes:
        _lock(offer, expecting=[Status.ACCEPTED])
        if refusal := controls.why_not_settle(offer, by):
            raise InputError(refusal)
        if condition := offer.conditions.open().first():
            raise ConflictError(f"A condition is still open: {condition}")
        if seen and seen != controls.fingerprint(offer):
            raise ConflictError("The evidence changed after this page was loaded. Look at it again, then settle.")
        if not offer.is_intact():
            raise ConflictError("The letter does not match its checksum.")
        _require_standing(changes)
        offer.settled_on, offer.first_repayment_on = _settlement_dates(offer, on, first_repayment_on)
        _end(offer, Status.SETTLED, by=by, also_save=["settled_on", "first_repayment_on"])
        is_waived = controls.is_second_waived(offer, by)
        summary = f"Settled {offer}" + (", with the second signature switched off" if is_waived else "")
        _log(offer, "settled", summary, by=by, second_waived=is_waived)
        notices.tell_of(offer, "is settled", by=by)


def _settlement_dates(offer: LoanOffer, on: date | None, first: date | None) -> tuple[date, date]:
    on = on or timezone.localdate()
    if not (offer.accepted_on or on) <= on <= timezone.localdate():
        raise InputError("The day of settlement lies between the acceptance and today.")
    first = first or usual_first_repayment(on, offer.decision.frequency or Decision.Frequency.MONTHLY)
    if not 0 < (first - on).days <= MAX_DAYS_TO_FIRST_REPAYMENT:
        raise InputError("The first repayment falls after the settlement, and within a year of it.")
    return on, first


@transaction.atomic
def take_back_approval(decision: Decision, *, reason: str, by: User) -> None:
    """Open an approved case again, so that it can be decided afresh. Its offer lapses."""
    case = decision.case
    lock_case(case, expecting=APPROVED)
    if case.decision_id != decision.pk:
        raise ConflictError("A later decision has taken the place of this one.")
    if case.outcome or case.offer_status == Case.OfferStatus.SETTLED:
        raise ConflictError("This loan has been paid out, so its approval cannot be taken back.")
    for offer in case.offers.live():
        lapse_offer(offer, reason=f"Its approval was taken back. {reason}", by=by)
    decisions.take_back(decision, reason=reason, by=by)


def _lock(offer: LoanOffer, *, expecting: Collection[str]) -> None:
    """The case's lock guards its offers too."""
    case = offer.case
    lock_case(case, expecting=Case.Status.values)
    offer.refresh_from_db()
    offer.case = case
    if offer.status not in expecting:
        raise ConflictError(f"That cannot be done to an offer that is {offer.status}.")


def _require_standing(changes: list[str]) -> None:
    if changes:
        raise ConflictError(f"The approval no longer stands. {' '.join(changes)}")


def _check_document(offer: LoanOffer, document: Document | None) -> None:
    if document and document.case_id != offer.case_id:
        raise InputError("That document is not on this case.")


def _end(offer: LoanOffer, status: LoanOffer.Status, *, by: User | None, also_save: Collection[str] = ()) -> None:
    offer.status, offer.ended_by, offer.ended_at = status, by, timezone.now()
    offer.save(update_fields=["status", "ended_by", "ended_at", *also_save])
    notices.withdraw_requests(offer)


def _log(offer: LoanOffer, action: str, summary: str, *, by: User | None, text: str = "", **details: object) -> None:
    """Bring the case's `offer_status` up to date, and then log the act."""
    case = offer.case
    before, case.offer_status = case.offer_status, offer.status
    case.save(update_fields=["offer_status"])
    if before != offer.status and Status.LAPSED in (before, offer.status):
        queue_assessment([case.customer_id])  # The customer's other cases lose this debt, or gain it again.
    log_event(case, action, summary, by=by, text=text, offer=offer.pk, offer_status=offer.status, **details)
