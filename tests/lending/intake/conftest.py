import pytest
from django.core.cache import caches
from django.test import Client

from lending.intake import send_links
from lending.intake.contacts import add_contact
from lending.intake.models import Contact
from tests.mail_servers import smtp_server


@pytest.fixture
def outbox(settings):
    with smtp_server() as received:
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", received.port
        settings.DEFAULT_FROM_EMAIL, settings.SITE_URL = "loans@lender.example", "http://testserver"
        yield received


@pytest.fixture
def phone():
    """A browser with no login, which checks CSRF as a real one would."""
    caches["process"].clear()
    return Client(enforce_csrf_checks=True)


@pytest.fixture
def link_to(analyst):
    return lambda case, wait=True: send_links.send_request(case, contact=None, wait=wait, by=analyst)[1]


@pytest.fixture
def contact_for(analyst):
    return lambda case, role, email: add_contact(Contact(case=case, role=role, email=email), by=analyst)
