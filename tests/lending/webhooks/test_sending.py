import threading
from datetime import timedelta

import pytest
from django.utils import timezone
from standardwebhooks import WebhookVerificationError

from core.audit.models import Entry
from core.jobs.scheduler import sweep
from lending.webhooks import http, manage_webhooks, sending, tasks
from lending.webhooks.models import Attempt, Delivery, Webhook
from lending.webhooks.sending import RETRY_DELAYS, send_due
from lending.webhooks.signatures import new_secret
from tests.factories import run_jobs
from tests.site import wait_until
from tests.webhook_receiver import Receiver


@pytest.fixture
def delivery(webhook, admin):
    return manage_webhooks.send_test(webhook, by=admin)


def attempt(delivery):
    """Send what is pending, as if its time had come, and return how long `delivery` then has to wait."""
    Delivery.objects.filter(status="pending").update(next_attempt_at=timezone.now())
    send_due(delivery.webhook_id)
    delivery.refresh_from_db()
    return delivery.next_attempt_at and delivery.next_attempt_at - delivery.attempts.last().at


def test_a_failure_is_retried_within_a_minute_as_the_same_message(webhook, delivery, receiver):
    receiver.answers = [500]
    assert timedelta(seconds=5) <= attempt(delivery) < timedelta(minutes=1)
    assert Webhook.objects.get().failing_since
    assert attempt(delivery) is None
    attempt(delivery)
    first, second = receiver.received
    assert (first.headers["webhook-id"], first.body) == (second.headers["webhook-id"], second.body)
    assert second.verified(webhook.secret)["type"] == "webhook.test"
    assert (delivery.status, [one.status_code for one in delivery.attempts.all()]) == ("delivered", [500, 204])
    assert Webhook.objects.get().failing_since is None
    with pytest.raises(WebhookVerificationError):
        second.verified(new_secret())


def test_it_backs_off_tells_admins_once_gives_up_and_can_be_resent(webhook, delivery, receiver, admin, client_of):
    manage_webhooks.send_test(webhook, by=admin)
    receiver.answers, waits, told = [503] * 2 * (len(RETRY_DELAYS) + 1), [], 0
    while wait := attempt(delivery):
        waits.append(wait)
        told += admin.notices.all().delete()[0]
    assert (waits, told, delivery.status) == (sorted(waits), 1, "failed")
    assert sum(waits, timedelta()).days == 3

    client = client_of(admin)
    assert "It answered with HTTP 503." in client.get(webhook.get_absolute_url()).text
    assert "It is being sent." in client.post(delivery.get_absolute_url(), follow=True).text
    send_due(webhook.pk)
    assert list(Delivery.objects.order_by("pk").values_list("status", flat=True)) == ["delivered", "failed"]
    assert "1 message will be sent again." in client.post(f"/webhooks/{webhook.pk}/resend/", follow=True).text


def test_a_receiver_can_ask_it_to_wait_or_to_stop(webhook, delivery, receiver, admin, api_of, client_of):
    receiver.answers = [(429, {"Retry-After": "900"}), 410]
    assert attempt(delivery) >= timedelta(minutes=15)
    attempt(delivery)
    attempt(delivery)
    assert (len(receiver.received), Webhook.objects.get().is_active, admin.notices.count()) == (2, False, 1)
    page = client_of(admin).get(webhook.get_absolute_url())
    assert "paused because its receiver answered" in page.text
    assert page.context["table"].rows[0].get_cell("next_attempt_at") == "Paused"
    for url in (f"/webhooks/{webhook.pk}/resend/", delivery.get_absolute_url()):
        assert "will be sent once the webhook is resumed" in client_of(admin).post(url, follow=True).text
    api_of(admin).patch(f"/api/v1/webhooks/{webhook.pk}/", {"is_active": True}, format="json")
    attempt(delivery)
    assert delivery.status == "delivered"


def test_a_secret_is_shown_once_and_stored_encrypted(receiver, admin, client_of, api_of):
    client = client_of(admin)
    secret = client.post("/webhooks/new/", {"url": receiver.url, "events": "*", "is_active": "on"}).context["secret"]
    webhook = Webhook.objects.get()
    seen = [client.get(url).text for url in ("/webhooks/", f"/webhooks/{webhook.pk}/", "/api/v1/webhooks/")]
    assert all(receiver.url in page for page in seen)
    assert secret[6:] not in str([seen, list(Webhook.objects.values()), list(Entry.objects.values())])
    assert webhook.signing_secrets() == [secret]


def test_a_replaced_secret_signs_for_a_day_more(webhook, delivery, receiver, admin, api_of):
    new = api_of(admin).post(f"/api/v1/webhooks/{webhook.pk}/secret/").json()["secret"]
    attempt(delivery)
    assert receiver.events(new) == receiver.events(webhook.secret) != []
    Webhook.objects.update(old_secret_expires_at=timezone.now())
    assert Webhook.objects.get().signing_secrets() == [new]


def test_nothing_is_sent_unsigned_after_a_restore_under_another_key(delivery, receiver, settings):
    settings.SECRET_KEY = "another"
    assert attempt(delivery)
    assert ("Make a new secret" in str(Attempt.objects.get()), receiver.received) == (True, [])


def test_a_message_is_leased_while_it_is_sent_and_may_be_removed_meanwhile(webhook, delivery, admin, monkeypatch):
    def post(*_):
        assert Delivery.objects.get().next_attempt_at > timezone.now()
        manage_webhooks.remove_webhook(Webhook.objects.get(), by=admin)
        return http.ReceiverAnswer("", 200)

    monkeypatch.setattr(http, "post", post)
    send_due(webhook.pk)
    assert (Webhook.objects.count(), Delivery.objects.count(), Attempt.objects.count()) == (0, 0, 0)


@pytest.mark.django_db(transaction=True)
def test_the_scheduler_sends_and_a_receiver_that_hangs_holds_up_no_other(make_webhook, receiver, admin):
    may_answer = threading.Event()
    with Receiver() as hanging:
        hanging.answers = [lambda _: may_answer.wait(30)]
        for webhook in (make_webhook(url=hanging.url), make_webhook()):
            manage_webhooks.send_test(webhook, by=admin)
        sweep()
        wait_until(lambda: hanging.received and Attempt.objects.exists(), seconds=10)
        senders = sending.start_senders()
        assert [one.status_code for one in Attempt.objects.all()] == [204]
        may_answer.set()
        for sender in senders:
            sender.join()
    assert [one.status_code for one in Attempt.objects.all()] == [204, None]


def test_old_messages_are_forgotten(webhook, delivery, admin):
    Delivery.objects.update(created_at=timezone.now() - timedelta(days=91))
    recent = manage_webhooks.send_test(webhook, by=admin)
    tasks.prune.enqueue(by=None)
    run_jobs()
    assert list(Delivery.objects.all()) == [recent]


@pytest.mark.parametrize("events", [[], ["case.unknown"], "case.decided", None])
def test_events_must_be_known(receiver, admin, api_of, events):
    answer = api_of(admin).post("/api/v1/webhooks/", {"url": receiver.url, "events": events}, format="json")
    assert (answer.status_code, list(answer.json())) == (400, ["events"])


def test_a_webhook_that_is_added_twice_is_stored_once(receiver, admin, api_of):
    sent = [{"url": receiver.url, "events": [event]} for event in ("case.opened", "case.opened", "case.decided")]
    assert [api_of(admin).post("/api/v1/webhooks/", body).status_code for body in sent] == [201, 409, 201]
