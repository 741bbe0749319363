"""API tokens. Only their hashes are stored."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from knox.models import AuthToken

from ml.errors import InputError
from transactions.audit.trail import record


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
    if not AuthToken.objects.filter(user=user, token_key=key).delete()[0]:
        raise InputError("There is no such token.")
    record("token.revoke", user, by=by)
