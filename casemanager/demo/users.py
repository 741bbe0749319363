"""The users that simulated work is credited to."""

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User

from casemanager.users.accounts import SAMPLE_USERS
from core.access.roles import Role, give_role


def sample_user(role: Role, number: int = 1) -> User:
    """Who simulated work is credited to, so that no real person is. It can act here, but can never log in."""
    name = f"{SAMPLE_USERS}{role}" if number == 1 else f"{SAMPLE_USERS}{role}-{number}"
    user, _ = User.objects.get_or_create(username=name, defaults={"is_active": False, "password": make_password(None)})
    give_role(user, role)
    user.is_active = True  # On this instance only.
    return user
