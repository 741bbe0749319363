"""The keys of the web services."""

import re

from django.contrib.auth.models import User
from django.db import transaction

from core.access.encryption import decrypt, encrypt
from core.audit.trail import record
from core.errors import InputError
from transactions.enrichment.models import ServiceKey

KEY = re.compile("[!-~]{8,200}")


def key_of(source: str) -> str | None:
    """The decrypted key, or None if there is none or it was encrypted under another secret key, as after a restore."""
    stored = ServiceKey.objects.filter(source=source).values_list("key", flat=True).first()
    return decrypt(stored) if stored else None


@transaction.atomic
def set_key(source: str, key: str, *, by: User | None) -> None:
    """An empty key turns the service off."""
    if not key:
        ServiceKey.objects.filter(source=source).delete()
    elif KEY.fullmatch(key):
        ServiceKey.objects.update_or_create(source=source, defaults={"key": encrypt(key)})
    else:
        raise InputError("A key is 8 to 200 letters, digits or punctuation marks, without spaces.")
    record("service.key", by=by, source=str(source), is_set=bool(key))
