"""Raising, updating, clearing and closing a borrower's reviews."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from core.db import bulk
from core.errors import ConflictError, InputError
from core.notifications.inbox import mark_read, notify
from core.notifications.models import Notice
from lending.cases.models import Case
from lending.cases.signatories import analysts_of
from lending.cases.timeline import lock_case, log_event
from lending.monitoring.evidence import Observation
from lending.monitoring.models import LoanReview
from lending.monitoring.rules import ReviewRule, RuleFinding
from lending.scoring.rules import UNKNOWN
from transactions.ledger.models import Transaction
from transactions.ledger.models.transactions import TransactionQuerySet

Status = LoanReview.Status
FINDINGS_ON_TIMELINE = 5


def rows_behind(review: LoanReview) -> TransactionQuerySet:
    """Those that are still there."""
    return Transaction.objects.ready().filter(customer=review.case.customer_id, pk__in=bulk.id_list(review.row_ids))


def follow_rules(case: Case, rules: Sequence[ReviewRule], seen: Observation) -> None:
    """Bring a locked case's reviews into line with what is `seen`.

    What was raised on another of the customer's loans, or closed on this one, is not raised again.
    """
    earlier = list(LoanReview.objects.filter(case__customer=case.customer_id).exclude(status=Status.CLEARED))
    still_open = {one.name: one for one in earlier if one.case_id == case.pk and one.status == Status.OPEN}
    for name in still_open.keys() - {rule.name for rule in rules}:
        _clear(case, still_open[name], "Its rule was removed or renamed.")
    done = [one for one in earlier if one not in still_open.values()]
    for rule in rules:
        alike = [one for one in done if one.name == rule.name or one.when == rule.when]
        finding = rule.apply(seen, reviewed={key for one in alike for key in one.sign_keys})
        is_called_for = finding.calls_for_review(
            seen.statements_to, max((r.statements_to for r in alike), default=None)
        )
        review = still_open.get(rule.name)
        if is_called_for:
            _raise_or_update(review or LoanReview(case=case, name=rule.name), case, rule, finding, seen)
        elif review and not (finding.truth == UNKNOWN and _still_has_its_rows(review)):
            _clear(case, review, "Its rule no longer applies to the statements as they now are.")


def _still_has_its_rows(review: LoanReview) -> bool:
    """A missing statement makes a fact unknown, which is no reason to drop a review whose rows remain."""
    return 0 < len(review.row_ids) == rows_behind(review).count()


def _raise_or_update(review: LoanReview, case: Case, rule: ReviewRule, finding: RuleFinding, seen: Observation) -> None:
    is_new, known = review.pk is None, review.sign_keys
    has_more = not is_new and any(sign.keys and known.isdisjoint(sign.keys) for sign in finding.signs)
    review.when, review.values, review.statements_to = rule.when, finding.values, seen.statements_to
    review.signs, review.revision = [sign._asdict() for sign in finding.signs], review.revision + has_more
    review.save()
    if is_new:
        text = "\n".join(review.findings[:FINDINGS_ON_TIMELINE])
        _log(case, review, "review_raised", f"Raised a review: {review}", by=None, text=text)
    if is_new or has_more:
        news = "needs a review" if is_new else "has more to review"
        _tell(case, review, f"{case.customer} {news}: {review}.", mail=f"The borrower in {case} {news}")


def clear_reviews(case: Case, why: str) -> None:
    for review in case.loan_reviews.open():
        _clear(case, review, why)


def _clear(case: Case, review: LoanReview, why: str) -> None:
    """People are told, since the cause may be somebody's correction or undo that they would want to see."""
    _end(case, review, Status.CLEARED, note=why, by=None)
    _tell(case, review, f"The review of {case.customer} has cleared: {review}. {why}")


@transaction.atomic
def close_review(review: LoanReview, *, note: str, by: User, revision: int | None = None) -> None:
    """`revision` is the one that the analyst was shown."""
    if not note.strip():
        raise InputError("Say what you found, or what was done.")
    lock_case(case := review.case, expecting=Case.Status.values)
    review.refresh_from_db()
    if review.status != Status.OPEN:
        raise ConflictError(f"This review is already {review.status}.")
    if revision not in (None, review.revision):
        raise ConflictError("More was found after this page was loaded. Look at it again, then close the review.")
    _end(case, review, Status.CLOSED, note=note, by=by)


def _end(case: Case, review: LoanReview, status: LoanReview.Status, *, note: str, by: User | None) -> None:
    review.status, review.note, review.closed_by, review.closed_at = status, note, by, timezone.now()
    review.save(update_fields=["status", "note", "closed_by", "closed_at"])
    mark_read(Notice.objects.filter(url=review.get_absolute_url()))
    _log(case, review, "review_closed", f"{status.label} a review: {review}", by=by, text=note)


def _log(case: Case, review: LoanReview, action: str, summary: str, *, by: User | None, text: str) -> None:
    log_event(case, action, summary, by=by, text=text, review=review.pk, review_status=review.status)


def _tell(case: Case, review: LoanReview, text: str, *, mail: str = "") -> None:
    """Tell whoever has the case and whoever decided it, or every analyst if neither is still one."""
    analysts, own = analysts_of(case), {case.assignee_id, *case.decisions.in_force().values_list("by", flat=True)}
    told = [user for user in analysts if user.pk in own] or analysts
    notify(told, text, review.get_absolute_url(), about=case, mail=mail)
