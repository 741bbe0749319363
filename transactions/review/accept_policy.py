"""Setting the target precision of auto-accept."""

from django.contrib.auth.models import User
from django.db import transaction

from core.audit.trail import record
from core.errors import InputError
from core.jobs.models import Job
from transactions.review import tasks
from transactions.review.models import AcceptPolicy

MIN_PRECISION, MAX_PRECISION = 0.8, 0.999


@transaction.atomic
def set_precision(precision: float | None, *, by: User) -> Job:
    """None turns auto-accept off. The job finds the thresholds, and applies them to every unreviewed row."""
    if precision is not None and not MIN_PRECISION <= precision <= MAX_PRECISION:
        raise InputError(f"The precision must be from {MIN_PRECISION:.0%} to {MAX_PRECISION:.1%}.")
    record("accept.policy", AcceptPolicy.objects.create(precision=precision, by=by), by=by, precision=precision)
    return tasks.apply_accept_policy.enqueue(by=by)
