import hashlib
from datetime import UTC, timedelta
from pathlib import Path
from unittest import mock

import pytest
from django.contrib.auth.models import User
from django.core.cache import cache
from django.test import Client
from django.utils import timezone
from filelock import FileLock
from hypothesis import settings as hypothesis_settings
from rest_framework.test import APIClient

import ml
from casemanager.users.tokens import create_token
from core.access.roles import Role, set_role
from tests import factories
from tests.recorded_set_up import can_record, recorded
from tests.webhook_receiver import receiver  # noqa: F401
from transactions.learning.models import ModelVersion
from transactions.learning.starter import store_starter, train_starter
from transactions.ledger.categories import install_default_categories

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_waiting_for_the_disk():
    with mock.patch("os.fsync"):
        yield


@pytest.fixture(scope="session")
def starter_bytes(pytestconfig):
    """The real starter model. It is trained again only when something in ml/ has changed."""
    sources = sorted(path for path in Path(ml.__file__).parent.rglob("*") if path.is_file() and path.suffix != ".pyc")
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    folder = pytestconfig.cache.mkdir("starter")
    with FileLock(folder / "lock"):
        if not (folder / digest).exists():
            for stale in folder.glob("?" * len(digest)):
                stale.unlink()
            (folder / digest).write_bytes(train_starter())
    return (folder / digest).read_bytes()


@pytest.fixture
def installed(db, starter_bytes):
    """The default categories and the starter model, which is returned."""

    def install():
        install_default_categories()
        store_starter(starter_bytes)

    cache.clear()
    recorded(install, hash(starter_bytes))
    path = Path((version := ModelVersion.objects.latest("pk")).file.path)
    is_shared = can_record()
    yield version
    if not is_shared:
        path.unlink(missing_ok=True)


@pytest.fixture
def move_clock(monkeypatch):
    """Move the install's wall clock on, so that a day is one date later even where daylight saving starts or ends."""

    def move(**span):
        now = timezone.now
        monkeypatch.setattr(timezone, "now", lambda: (timezone.localtime(now()) + timedelta(**span)).astimezone(UTC))

    return move


@pytest.fixture
def make_user(db):
    def make(role, name=None):
        user = User.objects.create_user(name or str(role), password=factories.PASSWORD)
        set_role(user, Role(role))
        return user

    return make


@pytest.fixture
def bookkeeper(make_user):
    return make_user(Role.BOOKKEEPER)


@pytest.fixture
def analyst(make_user):
    return make_user(Role.ANALYST)


@pytest.fixture
def admin(make_user):
    return make_user(Role.ADMIN)


@pytest.fixture
def auditor(make_user):
    return make_user(Role.AUDITOR)


@pytest.fixture
def client_of(db):
    def log_in(user):
        client = Client()
        client.force_login(user)
        return client

    return log_in


@pytest.fixture
def api_of(db):
    return lambda user: APIClient(headers={"Authorization": f"Token {create_token(user, by=None)}"})


@pytest.fixture
def customer(installed, bookkeeper):
    """A customer of `bookkeeper`, with no rows."""
    return factories.make_customer(by=bookkeeper)
