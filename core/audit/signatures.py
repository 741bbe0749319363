"""HMAC signatures on audit entries, so that write access to the database is not enough to edit or forge one."""

import hmac
import secrets
from functools import lru_cache

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from core.audit.models import Entry, Key


def signing_key() -> bytes | None:
    """Return the key, creating it on first use, or None if its file has been lost."""
    key, _ = Key.objects.get_or_create(pk=1, defaults={"file": lambda: ContentFile(secrets.token_bytes(32), "key")})
    try:
        return _read(str(key.file.name))
    except FileNotFoundError:
        return None


def signature(entry: Entry, key: bytes) -> str:
    return hmac.new(key, entry.content.encode(), "sha256").hexdigest()


@lru_cache(maxsize=1)
def _read(name: str) -> bytes:
    # Never accept an upload as the key, since its contents are known.
    if not name.startswith("audit/") or ".." in name:
        raise FileNotFoundError(name)
    with default_storage.open(name) as file:
        return bytes(file.read())
