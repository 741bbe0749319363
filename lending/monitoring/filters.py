from typing import Any

import django_filters as filters
from django.db.models import QuerySet

from core.web.filters import CheckboxFilter, IdFilter, YesNoFilter
from lending.monitoring.models import LoanReview
from transactions.ledger.models import Customer


class BorrowerFilter(filters.FilterSet):
    q = filters.CharFilter(label="Customer", method="search")
    sample = YesNoFilter("case__customer__is_sample", label="Sample")
    case = IdFilter()

    def search(self, rows: QuerySet[Any], _: str, text: str) -> QuerySet[Any]:
        return rows.filter(case__customer__in=Customer.objects.named(text))


class LoanReviewFilter(BorrowerFilter):
    status = filters.ChoiceFilter(label="Status", choices=LoanReview.Status.choices)
    name = filters.CharFilter(label="Rule", lookup_expr="mentions")
    prominent = ("q", "status", "name")


class MonitoredLoanFilter(BorrowerFilter):
    offer_more = CheckboxFilter(label="Could be offered more", method="with_room")
    prominent = ("q", "offer_more")

    def with_room(self, loans: QuerySet[Any], _: str, is_ticked: bool) -> QuerySet[Any]:
        return loans.exclude(could_offer=None) if is_ticked else loans
