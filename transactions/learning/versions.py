"""Storing a model's file with its checksum, and reading it back."""

import hashlib
from typing import Any

from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import Max

from core.audit.trail import record
from core.errors import InputError
from transactions.learning.models import ModelVersion


def store_version(kind: ModelVersion.Kind, data: bytes, *, by: User | None, **fields: Any) -> ModelVersion:
    """Store a candidate. `fields` are any others of `ModelVersion`."""
    version = ModelVersion(kind=kind, sha256=hashlib.sha256(data).hexdigest(), size=len(data), created_by=by, **fields)
    version.file.save("model", ContentFile(data), save=False)
    version.owner = version.owner or by
    with transaction.atomic():
        lock_versions()
        version.number = ModelVersion.objects.filter(kind=kind).aggregate(last=Max("number", default=0))["last"] + 1
        version.save()
        record("model.create", version, by=by, kind=kind, sha256=version.sha256)
    return version


def lock_versions() -> None:
    """Serialise database transactions that number or promote versions, by locking the first version's row."""
    list(ModelVersion.objects.select_for_update(no_key=True).order_by("pk")[:1])


def read_version(version: ModelVersion) -> bytes:
    try:
        with version.file.storage.open(str(version.file.name)) as file:
            data: bytes = file.read()
    except FileNotFoundError:
        data = b""
    if hashlib.sha256(data).hexdigest() != version.sha256:
        raise InputError(f"The file of {version} is missing or damaged. Restore it, or make another version live.")
    return data


@transaction.atomic
def describe_version(version: ModelVersion, *, owner: User | None, purpose: str, by: User) -> None:
    version.owner, version.purpose = owner, purpose
    version.save(update_fields=["owner", "purpose"])
    record("model.describe", version, by=by, owner=version.owner_id)
