"""What every app needs in order to show its features on the sample customers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User

from transactions.access.roles import Role, give_role
from transactions.ledger.models import Customer

if TYPE_CHECKING:
    from ml.simulator.business import Business

SAMPLE_USERS = "sample-"


@dataclass(frozen=True)
class SampleCustomer:
    """`rows` are the simulator's, with their truth, and with the `id` of each one's stored transaction."""

    customer: Customer
    business: "Business"
    rows: pl.DataFrame


def sample_user(role: Role, number: int = 1) -> User:
    """Who simulated work is credited to, so that no real person is. It can act here, but can never log in."""
    name = f"{SAMPLE_USERS}{role}" if number == 1 else f"{SAMPLE_USERS}{role}-{number}"
    user, _ = User.objects.get_or_create(username=name, defaults={"is_active": False, "password": make_password(None)})
    give_role(user, role)
    user.is_active = True  # On this instance only.
    return user
