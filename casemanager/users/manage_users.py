"""Adding, changing and deactivating users. Nobody is deleted, since labels and decisions name them."""

import secrets

from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import Group, User
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from knox.models import AuthToken

from casemanager.users.tokens import revoke_tokens
from casemanager.users.two_step import HAS_TWO_STEP
from core.access.roles import Can, Role, set_role, users_who
from core.audit.trail import record
from core.errors import InputError

# The names of the users that sample work is credited to start with this.
SAMPLE_USER_PREFIX = "sample-"


def random_password() -> str:
    return secrets.token_hex(10)


def listed_users() -> QuerySet[User]:
    return User.objects.annotate(has_two_step=HAS_TWO_STEP).prefetch_related("groups")


def is_simulated(user: User) -> bool:
    """Whether the user only puts a name to the samples' work."""
    return user.username.startswith(SAMPLE_USER_PREFIX) and not user.has_usable_password()


def user_named(name: str) -> User:
    if user := User.objects.filter(username__iexact=name).first():
        return user
    raise InputError(f"There is no user called {name}.")


@transaction.atomic
def add_user(
    username: str, *, role: Role, password: str, temporary: bool = False, email: str = "", by: User | None
) -> User:
    """A `temporary` password must be changed at the first login."""
    if User.objects.filter(username__iexact=username).exists():
        raise InputError(f"There is already a user called {username}.")
    if username.lower().startswith(SAMPLE_USER_PREFIX) and role != Role.SAMPLE_ANALYST:
        raise InputError(f"Names that start with {SAMPLE_USER_PREFIX} are kept for the samples. Choose another.")
    user = User(username=username, email=email)
    _refuse_shared_email(user)
    user.set_password(password)
    try:
        user.full_clean()
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from None
    user.save()
    set_role(user, role)
    record("user.add", user, by=by, role=role, temporary=temporary)
    return user


@transaction.atomic
def change_user(user: User, *, role: Role, email: str, is_active: bool, by: User) -> None:
    """Deactivating a user ends their logins and tokens for good."""
    Group.objects.select_for_update().filter(name=Role.ADMIN).first()  # Two admins may not remove each other at once.
    _refuse_simulated(user)
    was_active = User.objects.get(pk=user.pk).is_active
    if has_new_email := email.lower() != user.email.lower():
        SocialAccount.objects.filter(user=user).delete()  # Single sign-on finds the new address's owner afresh.
    user.email, user.is_active = email, is_active
    if is_active and (has_new_email or not was_active):
        _refuse_shared_email(user)
    user.save(update_fields=["email", "is_active"])
    set_role(user, role)
    if not users_who(Can.ADMINISTER).exists():
        raise InputError("This is the last admin. Make somebody else an admin first.")
    if not is_active:
        _end_access(user)
    record("user.change", user, by=by, role=role, is_active=is_active, email_changed=has_new_email)
    if is_active != was_active:
        record("user.reactivate" if is_active else "user.deactivate", user, by=by)


@transaction.atomic
def reset_password(user: User, *, by: User | None) -> str:
    """Give the user a temporary password, which is returned. Their logins and tokens end."""
    _refuse_simulated(user)
    password = random_password()
    user.set_password(password)
    user.save(update_fields=["password"])
    _end_access(user)
    record("user.reset_password", user, by=by, temporary=True)
    return password


@transaction.atomic
def remove_two_step(user: User, *, by: User | None) -> None:
    """For somebody who has lost their authenticator app and their recovery codes."""
    if Authenticator.objects.filter(user=user).delete()[0]:
        record("two_step.remove", user, by=by)


@transaction.atomic
def end_access(user: User, *, by: User) -> None:
    """End the user's logins and API tokens. They can log in again."""
    _end_access(user)
    record("user.end_access", user, by=by)


def _refuse_simulated(user: User) -> None:
    if is_simulated(user):
        raise InputError(f"{user} only puts a name to the samples' simulated work. Nobody can log in as them.")


def _refuse_shared_email(user: User) -> None:
    """Single sign-on would let neither of its holders in."""
    others = User.objects.filter(is_active=True, email__iexact=user.email).exclude(pk=user.pk)
    if user.email and (other := others.first()):
        raise InputError(f"{other} already has that email address.")


def _end_access(user: User) -> None:
    revoke_tokens(AuthToken.objects.filter(user=user))
    theirs = [session.pk for session in Session.objects.iterator() if _user_id(session) == str(user.pk)]
    Session.objects.filter(pk__in=theirs).delete()


def _user_id(session: Session) -> object:
    return session.get_decoded().get(SESSION_KEY)
