from datetime import datetime
from typing import Any

import django_filters as filters
from django import forms
from django.db.models import Q, QuerySet

from core.access.roles import Can, users_who
from core.errors import InputError
from core.web.filters import IdFilter, IdListFilter, MoneyFilter, YesNoFilter
from lending.cases.models import Case, Decision
from lending.cases.models.cases import RECOMMENDATIONS
from transactions.ledger.models import Customer


class ChangedSinceFilter(filters.IsoDateTimeFilter):
    """`field_name` leads to a case's id. A decision counts as changed with its case, on which its state depends."""

    def __init__(self, field_name: str) -> None:
        super().__init__(field_name, label="Changed since", widget=forms.HiddenInput)

    def filter(self, rows: QuerySet[Any], moment: datetime | None) -> QuerySet[Any]:
        if moment is None:
            return rows
        if not 1 < moment.year < 9999:  # It could not be converted to UTC.
            raise InputError("Changed since: Enter a time such as 2026-05-03T09:30:00Z.")
        return rows.filter(**{f"{self.field_name}__in": Case.objects.changed_since(moment)})


class CaseFilter(filters.FilterSet):
    q = filters.CharFilter(label="Customer, purpose or ID", method="search")
    status = filters.ChoiceFilter(
        label="Status", method="with_status", choices=[("open", "Open"), *Case.Status.choices]
    )
    recommendation = filters.ChoiceFilter(label="Recommendation", choices=RECOMMENDATIONS)
    assignee = filters.ModelChoiceFilter(label="Assigned to", queryset=users_who(Can.DECIDE), null_label="Nobody")
    prominent = ("q", "status", "recommendation", "assignee")

    grade = filters.ChoiceFilter(choices=[(grade, grade) for grade in "ABCDE"])
    industry = filters.CharFilter("customer__industry", "mentions", label="Industry")
    applied_from = filters.DateFilter("applied_on", "gte", label="Applied from")
    applied_to = filters.DateFilter("applied_on", "lte", label="Applied up to")
    amount_min = MoneyFilter("amount_shown", "gte", label="Amount at least")
    amount_max = MoneyFilter("amount_shown", "lte", label="Amount at most")
    sample = YesNoFilter("customer__is_sample", label="Sample")
    customer = IdFilter()
    ids = IdListFilter("pk")
    changed_since = ChangedSinceFilter("pk")

    class Meta:
        model = Case
        fields = ["outcome", "application_id"]

    def search(self, cases: QuerySet[Case], _: str, text: str) -> QuerySet[Case]:
        return cases.filter(
            Q(customer__in=Customer.objects.named(text)) | Q(application_id=text) | Q(purpose__mentions=text)
        )

    def with_status(self, cases: QuerySet[Case], _: str, status: str) -> QuerySet[Case]:
        return cases.filter(status__in=Case.OPEN if status == "open" else [status])


class DecisionFilter(filters.FilterSet):
    case = IdFilter()
    changed_since = ChangedSinceFilter("case")

    class Meta:
        model = Decision
        fields = ["case", "verdict", "recommendation"]
