"""Changing the lending policy."""

from dataclasses import asdict

from django.contrib.auth.models import User
from django.db import transaction

from core.audit.trail import record
from core.errors import InputError
from lending.policy.events import POLICY_CHANGED
from lending.policy.models import PolicyVersion
from lending.scoring.policy import Policy


@transaction.atomic
def set_policy(policy: Policy, *, reason: str, by: User) -> PolicyVersion:
    """Open cases follow the new version at once. Decisions keep the one that they were made under."""
    if not policy.decline_below <= policy.approve_from <= policy.grade_b_from <= policy.grade_a_from:
        raise InputError("The scores must rise in this order: decline, approve, grade B, grade A.")
    before = PolicyVersion.objects.in_force().policy
    if policy == before:
        raise InputError("That is the policy already in force.")
    version = PolicyVersion.objects.create(settings=asdict(policy), reason=reason, created_by=by)
    record("policy.change", version, by=by, **version.settings)
    if policy.one_person_lender != before.one_person_lender:
        record("policy.waive_second" if policy.one_person_lender else "policy.require_second", version, by=by)
    POLICY_CHANGED.send(by=by)
    return version
