import pytest

from lending.webhooks.manage_webhooks import add_webhook
from lending.webhooks.models import Webhook


@pytest.fixture
def make_webhook(admin, receiver):
    """It has its `secret` as an attribute."""

    def make(events=("*",), url=receiver.url):
        webhook = Webhook(url=url, events=list(events))
        webhook.secret = add_webhook(webhook, by=admin)
        return webhook

    return make


@pytest.fixture
def webhook(make_webhook):
    return make_webhook()
