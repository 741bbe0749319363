"""API tokens. Only their hashes are stored."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from knox.models import AuthToken

from core.access.revocations import remember_revoked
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
    remember_revoked(digests)
    AuthToken.objects.filter(digest__in=digests).delete()
    return len(digests)
