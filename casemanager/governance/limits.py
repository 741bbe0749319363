"""Saves the limits for drift, fairness, stress tests and materiality."""

from django.contrib.auth.models import User
from django.db import transaction
from django.forms import model_to_dict

from casemanager.governance.models import Limits
from core.audit.trail import record


@transaction.atomic
def save_limits(limits: Limits, *, by: User) -> None:
    limits.save()
    record("limits.change", limits, by=by, **model_to_dict(limits, exclude=["id"]))
