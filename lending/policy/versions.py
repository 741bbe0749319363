"""Changing the lending policy."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from django.contrib.auth.models import User
from django.db import transaction

from core.audit.trail import record
from core.db.locks import advisory_lock
from core.errors import ConflictError, InputError
from lending.policy.events import POLICY_CHANGED
from lending.policy.models import PolicyVersion
from lending.scoring.policy import Policy


def check_policy(policy: Policy) -> None:
    if not policy.decline_below <= policy.approve_from <= policy.grade_b_from <= policy.grade_a_from:
        raise InputError("The scores must rise in this order: decline, approve, grade B, grade A.")
    names = [product.name for product in policy.products]
    for number, name in enumerate(names, start=1):
        if name.casefold() in map(str.casefold, names[: number - 1]):
            raise InputError(f"Product {number}. Name: Another product is called {name}.")
    for number, rule in enumerate(policy.rules, start=1):
        if rule.product not in ("", *names):
            raise InputError(f"Rule {number}. Only for the product: There is no product called {rule.product}.")


@contextmanager
def locked_policy() -> Iterator[PolicyVersion]:
    """The version in force, in a transaction in which nobody else can replace it."""
    with transaction.atomic():
        advisory_lock("changing the policy")
        yield PolicyVersion.objects.in_force()


def set_policy(policy: Policy, *, reason: str, by: User, based_on: int | None = None) -> PolicyVersion:
    """Open cases follow the new version at once. Decisions keep the one that they were made under.

    `based_on` is the id of the version that was edited, or 0 for the defaults.
    """
    check_policy(policy)
    with locked_policy() as in_force:
        if based_on not in (None, in_force.pk or 0):
            raise ConflictError(
                "Somebody has changed the policy since this page was loaded. Open it again in a new tab."
            )
        before = in_force.policy
        if policy == before:
            raise InputError("That is the policy already in force.")
        version = PolicyVersion.objects.create(settings=asdict(policy), reason=reason, created_by=by)
        record(
            "policy.change",
            version,
            by=by,
            **version.settings | {"rules": len(policy.rules), "products": len(policy.products)},
        )
        if policy.one_person_lender != before.one_person_lender:
            record("policy.waive_second" if policy.one_person_lender else "policy.require_second", version, by=by)
        POLICY_CHANGED.send(by=by)
    return version
