import pytest

from casemanager.users.access_records import apply_newer_records
from lending.webhooks import manage_webhooks
from lending.webhooks.models import Webhook
from tests.restores import undone_by_a_restore


@pytest.fixture(autouse=True)
def own_data_folder(settings, tmp_path):
    settings.DATA_DIR = tmp_path


def test_a_removed_webhook_does_not_come_back(admin, make_webhook):
    removed, kept = make_webhook(["case.decided"]), make_webhook(["case.opened"])
    with undone_by_a_restore():
        manage_webhooks.remove_webhook(removed, by=admin)
    assert list(Webhook.objects.all()) == [kept]


def test_a_webhook_keeps_its_latest_address_secret_and_pause(admin, webhook):
    with undone_by_a_restore():
        webhook.url, webhook.is_active = f"{webhook.url}moved", False
        manage_webhooks.change_webhook(webhook, by=admin)
        secret = manage_webhooks.replace_secret(webhook, by=admin)
    found = Webhook.objects.get()
    assert (found.url, found.is_active, found.signing_secrets()) == (webhook.url, False, [secret, webhook.secret])


def test_a_later_webhook_with_the_same_id_is_left_alone(admin, make_webhook):
    with undone_by_a_restore():
        manage_webhooks.remove_webhook(make_webhook(), by=admin)
    later = make_webhook()
    apply_newer_records()
    assert list(Webhook.objects.all()) == [later]
