"""API tokens. Only their hashes are stored.

Revoked tokens' hashes are also written to a file, so that restoring an older backup does not revive them.
"""

import os
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from knox.models import AuthToken

from core.audit.trail import record
from core.errors import InputError


def tokens_of(user: User) -> QuerySet[AuthToken]:
    tokens: QuerySet[AuthToken] = AuthToken.objects.filter(user=user, expiry__gt=timezone.now())
    return tokens.order_by("-created")


@transaction.atomic
def create_token(user: User, *, by: User | None) -> str:
    if not user.is_active:
        raise InputError(f"{user} has been deactivated.")
    _, token = AuthToken.objects.create(user)
    record("token.create", user, by=by)
    return str(token)


@transaction.atomic
def revoke_token(user: User, key: str, *, by: User) -> None:
    """`key` is the start of the token, as the page shows it."""
    if not revoke_tokens(AuthToken.objects.filter(user=user, token_key=key)):
        raise InputError("There is no such token.")
    record("token.revoke", user, by=by)


def revoke_tokens(tokens: QuerySet[AuthToken]) -> int:
    """Delete `tokens` and return how many there were."""
    digests = list(tokens.values_list("digest", flat=True))
    # Write the file after the commit, so that a disk error cannot stop the tokens from being revoked.
    transaction.on_commit(lambda: _write_revoked(digests), robust=True)
    AuthToken.objects.filter(digest__in=digests).delete()
    return len(digests)


def revoked_digests() -> list[str]:
    return _revoked_path().read_text(errors="replace").split() if _revoked_path().exists() else []


def _write_revoked(digests: list[str]) -> None:
    with _revoked_path().open("a") as file:
        print(*(f"\n{digest}" for digest in digests), sep="", end="", file=file, flush=True)
        os.fsync(file)


def _revoked_path() -> Path:
    return Path(settings.DATA_DIR) / "revoked-tokens"
