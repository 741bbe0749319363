"""Encryption for secrets that must be readable again, such as a web service's API key.

The key is derived from `SECRET_KEY`, which is in neither the database nor a backup.
"""

import base64

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.utils.crypto import salted_hmac


def encrypt(secret: str) -> str:
    return _keys().encrypt(secret.encode()).decode()


def decrypt(stored: str) -> str | None:
    """Return the secret, or None if it was encrypted under a secret key that this install does not have."""
    try:
        return _keys().decrypt(stored).decode()
    except InvalidToken:
        return None


def _keys() -> MultiFernet:
    secret_keys = [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
    derived = (salted_hmac("stored secrets", "", secret=key, algorithm="sha256").digest() for key in secret_keys)
    return MultiFernet(Fernet(base64.urlsafe_b64encode(key)) for key in derived)
