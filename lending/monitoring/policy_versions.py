"""Changing the monitoring rules."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from core.audit.trail import record
from core.db.locks import advisory_lock
from core.errors import ConflictError, InputError
from lending.cases.models import Case
from lending.monitoring.models import MonitoringPolicy
from lending.monitoring.tasks import queue_checks

SETTINGS = ("rules", "offer_more_when", "statement_name")


@transaction.atomic
def set_monitoring_policy(
    changes: Mapping[str, Any], *, reason: str, by: User, based_on: int | None = None
) -> MonitoringPolicy:
    """Add a version with `changes`, and check every loan again. `based_on` is the id that was edited, or 0."""
    advisory_lock("changing the monitoring rules")
    in_force = MonitoringPolicy.objects.in_force()
    if based_on not in (None, in_force.pk or 0):
        raise ConflictError("Somebody has changed the rules since this page was loaded. Open it again in a new tab.")
    before = {name: getattr(in_force, name) for name in SETTINGS}
    if (after := before | dict(changes)) == before:
        raise InputError("Those are the rules already in force.")
    names = [rule["name"].casefold() for rule in after["rules"]]
    if len(set(names)) < len(names):
        raise InputError("Each rule needs a name of its own.")
    policy = MonitoringPolicy.objects.create(**after, reason=reason, created_by=by)
    record("monitoring_rules.change", policy, by=by, rules=len(names))
    queue_checks(Case.objects.filter(monitoring__isnull=False))
    return policy
