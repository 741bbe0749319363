"""What an admin does with webhooks. The audit trail names only a webhook's host, since its path may be a secret."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from core.access.encryption import encrypt
from core.audit.trail import record
from core.db.locks import advisory_lock
from core.errors import ConflictError, InputError
from lending.webhooks.address_guard import checked_addresses, parse_url
from lending.webhooks.event_types import TEST_EVENT
from lending.webhooks.models import Delivery, Webhook
from lending.webhooks.outbox import REMOVAL_LOCK, new_message
from lending.webhooks.signatures import new_secret

MAX_WEBHOOKS = 20
OLD_SECRET_LASTS = timedelta(days=1)


def add_webhook(webhook: Webhook, *, by: User) -> str:
    """Store a new webhook, and return its secret, which is never shown again."""
    checked_addresses(parse_url(webhook.url))
    secret = new_secret()
    webhook.encrypted_secret, webhook.created_by = encrypt(secret), by
    with transaction.atomic():
        advisory_lock("adding a webhook")
        if Webhook.objects.count() >= MAX_WEBHOOKS:
            raise InputError(f"There may be up to {MAX_WEBHOOKS} webhooks.")
        for other in Webhook.objects.filter(url=webhook.url):
            if all(map(other.asks_for, webhook.events)):
                raise ConflictError(f"{other} already sends these events to this address, so each would arrive twice.")
        webhook.save()
        _record_settings("webhook.add", webhook, by=by)
    return secret


def change_webhook(webhook: Webhook, *, by: User) -> None:
    """Messages that are waiting go to the new address. A webhook can be paused wherever its address now leads."""
    url = parse_url(webhook.url)
    if webhook.is_active:
        checked_addresses(url)
    with transaction.atomic():
        _update(webhook, url=webhook.url, events=webhook.events, is_active=webhook.is_active)
        _record_settings("webhook.change", webhook, by=by)


@transaction.atomic
def replace_secret(webhook: Webhook, *, by: User) -> str:
    """Messages are signed with the old secret too for a while, so that the receiver can change over."""
    secret, expiry = new_secret(), timezone.now() + OLD_SECRET_LASTS
    _update(
        webhook,
        encrypted_old_secret=F("encrypted_secret"),
        old_secret_expires_at=expiry,
        encrypted_secret=encrypt(secret),
    )
    record("webhook.new_secret", webhook, by=by)
    return secret


@transaction.atomic
def remove_webhook(webhook: Webhook, *, by: User | None) -> None:
    advisory_lock(REMOVAL_LOCK)
    _update(webhook, is_active=False)  # It waits for a sender that is storing a result.
    _record_settings("webhook.remove", webhook, by=by)
    webhook.delete()


@transaction.atomic
def send_test(webhook: Webhook, *, by: User) -> Delivery:
    delivery = new_message(webhook, TEST_EVENT, {"id": webhook.pk})
    delivery.save()
    record("webhook.test", webhook, by=by)
    return delivery


@transaction.atomic
def resend(webhook: Webhook, deliveries: QuerySet[Delivery], *, by: User) -> int:
    """Make these messages due now, with all their retries ahead of them. Returns how many there are."""
    chosen = deliveries.filter(webhook=webhook)
    count = chosen.update(status=Delivery.Status.PENDING, failures=0, next_attempt_at=timezone.now())
    record("webhook.resend", webhook, by=by, messages=count)
    return count


def resend_undelivered(webhook: Webhook, *, by: User) -> int:
    return resend(webhook, Delivery.objects.exclude(status=Delivery.Status.DELIVERED), by=by)


def _update(webhook: Webhook, **values: object) -> None:
    if not Webhook.objects.filter(pk=webhook.pk).update(**values):
        raise ConflictError("Somebody has removed this webhook.")


def _record_settings(action: str, webhook: Webhook, *, by: User | None) -> None:
    record(action, webhook, by=by, host=parse_url(webhook.url).host, events=webhook.events, active=webhook.is_active)
