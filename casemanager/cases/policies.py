"""Changing the lending policy."""

from dataclasses import asdict

from django.contrib.auth.models import User
from django.db import transaction

from casemanager.cases.models import PolicyVersion
from casemanager.cases.tasks import assess_open_cases
from ml.errors import InputError
from ml.scorecard.policy import Policy
from transactions.audit.trail import record


@transaction.atomic
def set_policy(policy: Policy, *, reason: str, by: User) -> PolicyVersion:
    """Open cases follow the new version at once. Decisions keep the one that they were made under."""
    if not policy.decline_below <= policy.approve_from <= policy.grade_b_from <= policy.grade_a_from:
        raise InputError("The scores must rise in this order: decline, approve, grade B, grade A.")
    if policy == PolicyVersion.objects.in_force().policy:
        raise InputError("That is the policy already in force.")
    version = PolicyVersion.objects.create(settings=asdict(policy), reason=reason, created_by=by)
    record("policy.change", version, by=by, **version.settings)
    assess_open_cases.enqueue(by=by)
    return version
