"""The users that simulated work is credited to, and a second analyst for trying the samples with."""

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User

from casemanager.users.manage_users import SAMPLE_USER_PREFIX, add_user, change_user, random_password
from core.access.roles import Role, set_role

SECOND_ANALYST = f"{SAMPLE_USER_PREFIX}second-analyst"


def sample_user(role: Role, number: int = 1) -> User:
    """Get or create an inactive user to credit simulated work to. It has its role's permissions but cannot log in."""
    name = f"{SAMPLE_USER_PREFIX}{role}" if number == 1 else f"{SAMPLE_USER_PREFIX}{role}-{number}"
    user, _ = User.objects.get_or_create(username=name, defaults={"is_active": False, "password": make_password(None)})
    set_role(user, role)
    user.is_active = True  # On this instance only.
    return user


def add_second_analyst() -> str | None:
    """Add a user who can give second opinions and hear appeals on the samples. Return a new one's password."""
    if User.objects.filter(username__iexact=SECOND_ANALYST).exists():
        return None
    add_user(SECOND_ANALYST, role=Role.SAMPLE_ANALYST, password=(password := random_password()), by=None)
    return password


def deactivate_sample_analysts(*, by: User) -> None:
    for user in User.objects.filter(is_active=True, groups__name=Role.SAMPLE_ANALYST):
        change_user(user, role=Role.SAMPLE_ANALYST, email=user.email, is_active=False, by=by)
