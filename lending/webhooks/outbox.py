"""Writing messages. They are stored in the act's own transaction, so there is one exactly if the act commits."""

import json
from collections.abc import Mapping
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from core.db.locks import advisory_lock
from lending.cases.models import Case
from lending.webhooks.event_types import EventType
from lending.webhooks.models import Delivery, Webhook

# Ids and statuses. A reference is typed by a person, and could name the customer.
CASE_FIELDS = ("status", "recommendation", "grade", "offer_status", "outcome")
CASE_IDS = ("customer_id", "decision_id", "assignee_id")
# Without it, an act would fail if a webhook that it had written to was removed before it committed.
REMOVAL_LOCK = "removing a webhook"


def write_messages(event: EventType, cases: QuerySet[Case]) -> None:
    """A message for each real case, as it is stored now, to each webhook that asks for `event`."""
    advisory_lock(REMOVAL_LOCK, shared=True)
    if event == EventType.ERASED:  # So that no sender adds an attempt to a message that is about to be deleted.
        list(Delivery.objects.filter(case__in=cases).select_for_update().values_list("pk"))
    real = cases.filter(customer__is_sample=False).order_by("pk")
    states = real.values("id", *CASE_IDS, *CASE_FIELDS, verdict=F("decision__verdict"))
    for webhook in Webhook.objects.only("events"):
        if webhook.asks_for(event):
            Delivery.objects.bulk_create((_about_case(webhook, event, state) for state in states), batch_size=500)


def _about_case(webhook: Webhook, event: EventType, state: Mapping[str, Any]) -> Delivery:
    if event == EventType.ERASED:  # It must outlive the case.
        return new_message(webhook, event, {name: state[name] for name in ("id", "customer_id")})
    return new_message(webhook, event, {name: value or None for name, value in state.items()}, case_id=state["id"])


def new_message(webhook: Webhook, event: str, data: Mapping[str, Any], *, case_id: int | None = None) -> Delivery:
    now = timezone.now()
    body = json.dumps({"type": event, "timestamp": now.isoformat(), "data": data}, separators=(",", ":"))
    return Delivery(webhook=webhook, case_id=case_id, event=event, body=body, created_at=now)
