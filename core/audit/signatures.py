"""Signing entries, so that whoever can write only to the database can neither edit one nor add one."""

import hmac
import secrets
from functools import lru_cache

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from core.audit.models import Entry, Key


def signing_key() -> bytes | None:
    """It is made on first use. None means that its file has been lost."""
    key, _ = Key.objects.get_or_create(pk=1, defaults={"file": lambda: ContentFile(secrets.token_bytes(32), "key")})
    try:
        return _read(str(key.file.name))
    except FileNotFoundError:
        return None


def signature(entry: Entry, key: bytes) -> str:
    return hmac.new(key, entry.content.encode(), "sha256").hexdigest()


@lru_cache(maxsize=1)
def _read(name: str) -> bytes:
    if not name.startswith("audit/") or ".." in name:  # Anybody could know what is in an uploaded file.
        raise FileNotFoundError(name)
    with default_storage.open(name) as file:
        return bytes(file.read())
