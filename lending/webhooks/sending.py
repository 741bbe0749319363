"""Sending the messages that are due, and retrying those that fail."""

import logging
import random
import threading
import time
from datetime import datetime, timedelta
from http import HTTPStatus

from django.db import connection, transaction
from django.utils import timezone

from core.access.roles import Can, users_who
from core.audit.trail import record
from core.notifications.inbox import notify
from lending.webhooks import http
from lending.webhooks.models import Attempt, Delivery, Webhook
from lending.webhooks.signatures import signed_headers

RETRY_DELAYS = [
    *(timedelta(seconds=seconds) for seconds in (5, 30, 120, 600, 1800)),
    *(timedelta(hours=hours) for hours in (2, 5, 10, 14, 20, 24)),
]
# Admins hear of a message that has failed this often, which takes about a quarter of an hour.
FAILURES_TO_TELL = 5
# If the sender dies during an attempt, the message is due again after this long.
LEASE = timedelta(seconds=45)
logger = logging.getLogger(__name__)
_senders: dict[int, threading.Thread] = {}


def start_senders() -> list[threading.Thread]:
    """Give each webhook with messages due a thread, unless it has one. So a slow receiver holds up only itself."""
    for pk in Delivery.objects.due().values_list("webhook", flat=True).distinct():
        if pk not in _senders or not _senders[pk].is_alive():
            _senders[pk] = threading.Thread(target=_send_in_thread, args=[pk], daemon=True)
            _senders[pk].start()
    return [thread for thread in _senders.values() if thread.is_alive()]


def _send_in_thread(webhook_id: int) -> None:
    try:
        send_due(webhook_id)
    except Exception:
        logger.exception("Sending to webhook %s stopped. It will start again.", webhook_id)
    finally:
        connection.close()


def send_due(webhook_id: int) -> None:
    """Attempt each of a webhook's messages that is due, oldest first."""
    due = Delivery.objects.filter(webhook=webhook_id).select_related("webhook").order_by("pk")
    while delivery := due.due().first():
        leased_until = timezone.now() + LEASE
        if Delivery.objects.due().filter(pk=delivery.pk).update(next_attempt_at=leased_until):
            attempt = Attempt(delivery=delivery)
            answer = _post(delivery)
            attempt.milliseconds = max(0, round((timezone.now() - attempt.at).total_seconds() * 1000))
            attempt.status_code, attempt.problem = answer.status_code, answer.problem
            _store_result(attempt, timedelta(seconds=answer.retry_after_s), leased_until)


def _post(delivery: Delivery) -> http.ReceiverAnswer:
    if not (secrets := delivery.webhook.signing_secrets()):
        return http.ReceiverAnswer("Its secret was stored under another CASEMANAGER_SECRET_KEY. Make a new secret.")
    body = delivery.body.encode()
    headers = {"Content-Type": "application/json", "User-Agent": "casemanager"}
    headers |= signed_headers(delivery.message_id, int(time.time()), body, secrets)
    return http.post(delivery.webhook.url, body, headers)


@transaction.atomic
def _store_result(attempt: Attempt, asked_to_wait: timedelta, leased_until: datetime) -> None:
    webhook = Webhook.objects.select_for_update(no_key=True).filter(pk=attempt.delivery.webhook_id).first()
    delivery = Delivery.objects.select_for_update().filter(pk=attempt.delivery_id).first()
    if not (webhook and delivery):  # The webhook was removed meanwhile, or the case was erased.
        return
    attempt.save()
    if delivery.next_attempt_at == leased_until:  # Otherwise it was resent meanwhile, and stays due.
        _schedule(delivery, has_failed=bool(attempt.problem), asked_to_wait=asked_to_wait)
    webhook.failing_since = (webhook.failing_since or attempt.at) if attempt.problem else None
    if attempt.status_code == HTTPStatus.GONE and webhook.url == attempt.delivery.webhook.url:
        webhook.is_active = False
        record("webhook.pause", webhook, by=None)
        _tell_admins(webhook, f"{webhook} is paused, because its receiver answered that it is gone.")
    elif attempt.problem and delivery.failures == FAILURES_TO_TELL and _is_oldest_waiting(delivery):
        _tell_admins(webhook, f"{webhook} keeps failing. Its messages are retried for three days.")
    webhook.save(update_fields=["failing_since", "is_active"])


def _schedule(delivery: Delivery, *, has_failed: bool, asked_to_wait: timedelta) -> None:
    delivery.failures += has_failed
    if has_failed and delivery.failures <= len(RETRY_DELAYS):
        delay = RETRY_DELAYS[delivery.failures - 1] * random.uniform(1, 1.1)
        delivery.next_attempt_at = timezone.now() + max(delay, min(asked_to_wait, RETRY_DELAYS[-1]))
    else:
        delivery.status = Delivery.Status.FAILED if has_failed else Delivery.Status.DELIVERED
        delivery.next_attempt_at = None
    delivery.save(update_fields=["failures", "status", "next_attempt_at"])


def _is_oldest_waiting(delivery: Delivery) -> bool:
    """One outage fails many messages, and is told of once."""
    waiting = Delivery.objects.filter(webhook=delivery.webhook_id, next_attempt_at__isnull=False)
    return not waiting.filter(pk__lt=delivery.pk).exists()


def _tell_admins(webhook: Webhook, text: str) -> None:
    notify(users_who(Can.ADMINISTER), text, webhook.get_absolute_url(), about=webhook, mail=text)
