"""A case's status, and the clock that runs while the lender, and not the applicant, has to act."""

from datetime import date, datetime

import numpy as np
from django.utils import timezone

from lending.cases.models import Case
from lending.policy.models import PolicyVersion
from ml.behaviour.business_days import bank_holidays

STATUS_FIELDS = ["status", "due_at", "waiting_since", "time_left", "waited"]


def due_time(start: datetime) -> datetime:
    """The same time of day, the policy's number of business days after `start`."""
    local, days = timezone.localtime(start), PolicyVersion.objects.in_force().policy.days_to_decide
    day = np.busday_offset(local.date(), days, roll="forward", holidays=bank_holidays())
    return datetime.combine(day.astype(date), local.timetz())


def set_status(case: Case, status: Case.Status) -> None:
    """Change a locked case's status, and stop or start its clock. The caller saves `STATUS_FIELDS`."""
    now = timezone.now()
    if case.waiting_since and case.time_left is not None:
        case.waited += now - case.waiting_since
        case.due_at, case.waiting_since, case.time_left = now + case.time_left, None, None
    due_at = case.due_at or due_time(now)
    if status == Case.Status.WAITING:
        case.waiting_since, case.time_left = now, due_at - now
    case.status, case.due_at = status, due_at if status in Case.OPEN and not case.waiting_since else None
