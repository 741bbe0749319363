"""The privacy budget. Each draw's epsilon and delta add to a total that never goes down.

A restore would take draws out of the database, so each is also charged in a file that backups leave alone.
"""

import os
import uuid
from pathlib import Path
from typing import NamedTuple

from django.conf import settings

from core.db.locks import advisory_lock
from core.errors import InputError
from ml.pools.entries import DELTA, MIN_EPSILON
from transactions.learning.models import PoolDraw

DELTA_BUDGET = 1e-5


class PrivacyCost(NamedTuple):
    epsilon: float
    delta: float


def spent() -> PrivacyCost:
    charges = (_in_file() | _in_database()).values()
    return PrivacyCost(*(round(sum(cost[part] for cost in charges), 12) for part in range(2)))


def remaining_epsilon() -> float:
    """The most that one more draw could spend."""
    used = spent()
    return (
        max(round(settings.PRIVACY_BUDGET - used.epsilon, 12), 0)
        if round(used.delta + DELTA, 12) <= DELTA_BUDGET
        else 0
    )


def check_affordable(epsilon: float) -> None:
    if not epsilon >= MIN_EPSILON:
        raise InputError(f"Epsilon must be a number of at least {MIN_EPSILON}.")
    if epsilon > (left := remaining_epsilon()):
        raise InputError(
            f"An epsilon of {epsilon:g} is past the privacy budget, which has {left:g} left of "
            f"{settings.PRIVACY_BUDGET:g}, and allows {DELTA_BUDGET / DELTA:.0f} draws in all. Nothing was drawn."
        )


def charge(epsilon: float) -> str:
    """Spend `epsilon` and `DELTA`, and return the charge's id. Call it in a transaction, before any noise is drawn."""
    advisory_lock("privacy budget")
    check_affordable(epsilon)
    _append({(key := uuid.uuid4().hex): PrivacyCost(epsilon, DELTA)})
    return key


def keep_restored_charges() -> None:
    """Copy to the file any draws that a backup brought, so that restoring a still older one cannot refund them."""
    written = _in_file()
    if missing := {key: cost for key, cost in _in_database().items() if key not in written}:
        _append(missing)


def _in_database() -> dict[str, PrivacyCost]:
    return {key: PrivacyCost(*cost) for key, *cost in PoolDraw.objects.values_list("charge", "epsilon", "delta")}


def _in_file() -> dict[str, PrivacyCost]:
    """A line without its full stop was cut short, so its noise was never drawn."""
    lines = _path().read_text(errors="replace").replace("\0", "").splitlines() if _path().exists() else []
    try:
        whole = (line.removesuffix(" .").split() for line in lines if line.endswith(" ."))
        return {key: PrivacyCost(float(epsilon), float(delta)) for key, epsilon, delta in whole}
    except ValueError:
        raise InputError(
            "The privacy-budget file in the data folder is damaged, so what is left is not known."
        ) from None


def _append(charges: dict[str, PrivacyCost]) -> None:
    with _path().open("a") as file:
        file.writelines(f"\n{key} {cost.epsilon} {cost.delta} ." for key, cost in charges.items())
        file.flush()
        os.fsync(file)


def _path() -> Path:
    return Path(settings.DATA_DIR) / "privacy-budget"
