from calendar import monthrange
from datetime import date
from typing import Any

import django_filters as filters
from django import forms
from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Lower

from core.web.filters import IdFilter
from lending.cases.models import Case
from lending.cases.models.cases import CaseQuerySet
from lending.reports.groupings import TYPED, group_key, group_labels
from lending.reports.segments import SEGMENTS
from transactions.ledger.models import Customer

Cases = QuerySet[Case]


def _linked_text(method: str) -> filters.CharFilter:
    return filters.CharFilter(method=method, widget=forms.HiddenInput, strip=False, max_length=300)


def _linked_blank() -> filters.ChoiceFilter:
    return filters.ChoiceFilter(method="in_no_group", widget=forms.HiddenInput, choices=[("true", "Yes")])


def uses_samples(asked: str | None) -> bool:
    """As asked, and otherwise only until there is a real case."""
    if asked:
        return asked in ("1", "true")
    return Case.objects.exists() and not Case.objects.filter(customer__is_sample=False).exists()


class ReportFilter(filters.FilterSet):
    """The cases that a report covers. They are all samples, or all real."""

    applied_from = filters.DateFilter("applied_on", "gte", label="Applied from")
    applied_to = filters.DateFilter("applied_on", "lte", label="Applied up to")
    sample = filters.ChoiceFilter(
        method="leave", widget=forms.HiddenInput, choices=[(one, one) for one in ("0", "1", "false", "true")]
    )
    month = filters.DateFilter(method="in_month", widget=forms.HiddenInput, input_formats=["%Y-%m"])
    analyst = IdFilter(method="in_group")
    product, broker, industry = (_linked_text("in_group") for _ in range(3))
    no_product, no_broker, no_analyst, no_industry = (_linked_blank() for _ in range(4))

    def __init__(self, data: Any = None, queryset: Any = None, **options: Any) -> None:
        self.is_sample = uses_samples((data or {}).get("sample"))
        cases = Case.objects.all() if queryset is None else queryset
        of_samples = Q(customer__in=Customer.objects.filter(is_sample=True))  # They are few, so it beats a join.
        super().__init__(data, cases.filter(of_samples if self.is_sample else ~of_samples), **options)

    def leave(self, cases: Cases, *_: object) -> Cases:
        return cases

    def in_month(self, cases: Cases, _: str, first: date) -> Cases:
        return cases.filter(applied_on__range=(first, first.replace(day=monthrange(first.year, first.month)[1])))

    def in_group(self, cases: Cases, name: str, value: Any) -> Cases:
        wanted = Lower(Value(value)) if name in TYPED else value
        return cases.alias(**{f"{name}_key": group_key(name)}).filter(**{f"{name}_key": wanted})

    def in_no_group(self, cases: Cases, name: str, _: str) -> Cases:
        name = name.removeprefix("no_")
        return self.in_group(cases, name, "" if name in TYPED else None)

    def name_linked_filters(self) -> None:
        """Give each filter that a link has set the title that a page shows it by."""
        self.is_valid()
        for name, value in self.form.cleaned_data.items():
            if value:
                self.form.fields[name].title = self.title_of(name, value)

    def title_of(self, name: str, value: Any) -> str:
        if name.startswith("no_"):
            return name.replace("_", " ").capitalize()
        if name == "month":
            return f"{value:%b %Y}"
        return f"{name.capitalize()}: {group_labels(name, [value])[value]}"


class ReportCaseFilter(ReportFilter):
    """The cases behind one figure."""

    segment = filters.ChoiceFilter(
        method="in_segment", widget=forms.HiddenInput, choices=[(name, one.title) for name, one in SEGMENTS.items()]
    )
    currency = _linked_text("in_currency")
    reason = _linked_text("declined_for")

    def in_segment(self, cases: Cases, _: str, name: str) -> Cases:
        return cases.filter(SEGMENTS[name].condition)

    def in_currency(self, cases: CaseQuerySet, _: str, code: str) -> Cases:
        return cases.in_currency(code)

    def declined_for(self, cases: Cases, _: str, text: str) -> Cases:
        return cases.filter(digest__reasons__text=text)

    def title_of(self, name: str, value: Any) -> str:
        return SEGMENTS[value].title if name == "segment" else super().title_of(name, value)
