"""Retention rules: which customers cannot be erased yet, and which are due for erasure."""

import math
from datetime import date, datetime, timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.forms import model_to_dict
from django.utils import timezone

from casemanager.privacy.models import Erasure, Retention
from core.audit.trail import record
from core.errors import InputError
from lending.cases.models import Case, Decision, Event
from transactions.ledger.models import Action, Coverage, Customer, Statement


@transaction.atomic
def set_retention(periods: Retention, *, by: User) -> None:
    if periods.is_automatic and not periods.idle_years:
        raise InputError("Automatic erasure needs the number of years that an idle customer is kept.")
    periods.save()
    record("retention.change", periods, by=by, **model_to_dict(periods, exclude=["id"]))


def kept_until(customer: Customer) -> date | None:
    """The day that the retention period of the customer's last decision ends, or None if none applies."""
    last: datetime | None = Decision.objects.filter(case__customer=customer).aggregate(last=Max("at"))["last"]
    if last is None or customer.is_sample:
        return None
    end = last + _years(Retention.in_force().decision_years)
    return timezone.localdate(end) if end > timezone.now() else None


def why_not_erasable(customer: Customer) -> str | None:
    if until := kept_until(customer):
        return f"A loan decision on this customer is inside its retention period, until {until.day} {until:%B %Y}."
    if unsettled := _unsettled_shared_files().filter(account__customer=customer).first():
        return (
            f"Statement {unsettled.statement_id} holds this customer among others, and its import has not finished. "
            "Finish it or undo it first."
        )
    return None


def due_for_erasure(periods: Retention) -> QuerySet[Customer]:
    """Customers who have been idle for too long. An open case, or a loan with no outcome yet, counts as activity."""
    if not periods.idle_years:
        return Customer.objects.none()
    now, them = timezone.now(), OuterRef("pk")
    since = now - _years(periods.idle_years)
    going_on = Q(status__in=Case.OPEN) | (Q(status=Case.Status.APPROVED, outcome="") & ~Q(offer_status="lapsed"))
    reasons_to_keep = [
        Statement.objects.filter(customer=them, uploaded_at__gt=since),
        Coverage.objects.filter(account__customer=them, statement__uploaded_at__gt=since),
        _unsettled_shared_files().filter(account__customer=them),
        Action.objects.filter(customer=them, at__gt=since),
        Case.objects.filter(going_on | Q(created_at__gt=since), customer=them),
        Event.objects.filter(case__customer=them, at__gt=since),
        Decision.objects.filter(case__customer=them, at__gt=now - _years(periods.decision_years)),
        Erasure.objects.filter(customer_id=them),
    ]
    idle = Customer.objects.filter(*(~Exists(reason) for reason in reasons_to_keep))
    return idle.filter(is_sample=False, created_at__lte=since).order_by("pk")


def _unsettled_shared_files() -> QuerySet[Coverage]:
    return Coverage.objects.filter(statement__customer=None).exclude(statement__status=Statement.Status.READY)


def _years(count: int) -> timedelta:
    return timedelta(days=math.ceil(count * 365.25))
