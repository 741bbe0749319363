"""The users that simulated work is credited to."""

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User

from casemanager.users.accounts import SAMPLE_USER_PREFIX
from core.access.roles import Role, set_role


def sample_user(role: Role, number: int = 1) -> User:
    """Get or create an inactive user to credit simulated work to. It has its role's permissions but cannot log in."""
    name = f"{SAMPLE_USER_PREFIX}{role}" if number == 1 else f"{SAMPLE_USER_PREFIX}{role}-{number}"
    user, _ = User.objects.get_or_create(username=name, defaults={"is_active": False, "password": make_password(None)})
    set_role(user, role)
    user.is_active = True  # On this instance only.
    return user
