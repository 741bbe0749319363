"""The types of event that a webhook can ask for, and which one each act on a case gives."""

from collections.abc import Mapping

from django.db import models

EVERY_EVENT = "*"
TEST_EVENT = "webhook.test"


class EventType(models.TextChoices):
    OPENED = "case.opened", "A case was opened"
    ASSESSED = "case.assessed", "Its recommendation or grade changed"
    ASSIGNED = "case.assigned", "It was assigned"
    MOVED = "case.moved", "It is in review, waiting on the applicant, ready or withdrawn"
    APPLICANT_REPLIED = "case.applicant_replied", "The applicant sent a file or an answer"
    AWAITING_SECOND = "case.awaiting_second", "A decision waits for a second person"
    SENT_BACK = "case.sent_back", "That decision was sent back"
    DECIDED = "case.decided", "A decision came into force"
    APPEALED = "case.appealed", "A decline was appealed"
    OFFERED = "case.offered", "An offer was made"
    OFFER_ACCEPTED = "case.offer_accepted", "The offer was accepted"
    OFFER_LAPSED = "case.offer_lapsed", "The offer lapsed"
    SETTLED = "case.settled", "The loan was settled"
    REVIEW_RAISED = "case.review_raised", "Monitoring raised a review"
    REVIEW_CLOSED = "case.review_closed", "A review was closed"
    OUTCOME_CHANGED = "case.outcome_changed", "The loan's outcome was recorded or removed"
    ERASED = "case.erased", "It was erased with its customer"
    UPDATED = "case.updated", "Any other change"


EVENT_CHOICES = [
    (EVERY_EVENT, "Every event, including types that are added later"),
    *((one.value, f"{one.value}: {one.label}") for one in EventType),
]
TYPE_OF_ACTION = {
    "open": EventType.OPENED,
    "assess": EventType.ASSESSED,
    "assign": EventType.ASSIGNED,
    "move": EventType.MOVED,
    "applicant_upload": EventType.APPLICANT_REPLIED,
    "applicant_answer": EventType.APPLICANT_REPLIED,
    "appeal": EventType.APPEALED,
    "offer": EventType.OFFERED,
    "offer_accepted": EventType.OFFER_ACCEPTED,
    "offer_lapsed": EventType.OFFER_LAPSED,
    "settled": EventType.SETTLED,
    "review_raised": EventType.REVIEW_RAISED,
    "review_closed": EventType.REVIEW_CLOSED,
    "outcome": EventType.OUTCOME_CHANGED,
    "remove_outcome": EventType.OUTCOME_CHANGED,
    "erase": EventType.ERASED,
}


def event_type(action: str, details: Mapping[str, object]) -> EventType:
    """A case is decided only once its decision is in force, which may be by a second person's act."""
    if action == "decide":
        return EventType.AWAITING_SECOND if details["needs_second"] else EventType.DECIDED
    if action == "second":
        return EventType.DECIDED if details["agrees"] else EventType.SENT_BACK
    return TYPE_OF_ACTION.get(action, EventType.UPDATED)
