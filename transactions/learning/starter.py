"""The first model of a new install, which has no labels of its own yet."""

from django.conf import settings

from transactions.learning.models import ModelVersion
from transactions.learning.versions import store_version

# Raise this when a release changes the starter's rows.
STARTER_VERSION = 2


def train_starter() -> bytes:
    from ml.starter.model import train_starter_model

    return train_starter_model(device=settings.DEVICE).to_bytes()


def store_starter(data: bytes, *, status: ModelVersion.Status = ModelVersion.Status.LIVE) -> ModelVersion:
    fields = {"is_starter": True, "status": status, "settings": {"starter_version": STARTER_VERSION}}
    return store_version(ModelVersion.Kind.CLASSIFIER, data, by=None, **fields)


def install_starter_model() -> None:
    """A new install starts with it live. After an upgrade, a newer starter waits as a candidate for an admin."""
    classifiers = ModelVersion.objects.filter(kind=ModelVersion.Kind.CLASSIFIER)
    if not classifiers.exists():
        store_starter(train_starter())
    elif not classifiers.filter(settings__starter_version=STARTER_VERSION).exists():
        store_starter(train_starter(), status=ModelVersion.Status.CANDIDATE)
