"""Turns changes of cases into messages."""

from collections.abc import Mapping

from django.db.models import QuerySet

from lending.cases.events import case_changed, cases_updated
from lending.cases.models import Case, Event
from lending.webhooks.event_types import event_type
from lending.webhooks.outbox import write_messages


def connect() -> None:
    case_changed.connect(announce_act)
    cases_updated.connect(announce_update)


def announce_act(*, event: Event, details: Mapping[str, object], **_: object) -> None:
    write_messages(event_type(event.action, details), Case.objects.filter(pk=event.case_id))


def announce_update(*, cases: QuerySet[Case], action: str, **_: object) -> None:
    write_messages(event_type(action, {}), cases)
