import django_filters as filters
from django.db.models import QuerySet

from core.web.filters import IdFilter, YesNoFilter
from transactions.alerts.models import Alert, FraudLabel
from transactions.ledger.models import Customer


class AlertFilter(filters.FilterSet):
    status = filters.ChoiceFilter(
        label="Status", method="with_status", choices=[*Alert.Status.choices, ("any", "Any")], empty_label=None
    )
    customer_name = filters.CharFilter(label="Customer", method="of_customers_named")
    rule = filters.CharFilter("rule_names", "mentions", label="Rule")
    prominent = ("status", "customer_name", "rule")

    date_from = filters.DateFilter("transaction__date", "gte", label="From")
    date_to = filters.DateFilter("transaction__date", "lte", label="To")
    customer = IdFilter("transaction__customer")
    sample = YesNoFilter("transaction__customer__is_sample", label="Sample")
    version = IdFilter()

    def with_status(self, alerts: QuerySet[Alert], _: str, status: str) -> QuerySet[Alert]:
        return alerts if status == "any" else alerts.filter(status=status)

    def of_customers_named(self, alerts: QuerySet[Alert], _: str, text: str) -> QuerySet[Alert]:
        return alerts.filter(transaction__customer__in=Customer.objects.named(text))


class FraudLabelFilter(filters.FilterSet):
    verdict = filters.ChoiceFilter(label="Verdict", choices=FraudLabel.Verdict.choices[:2])
    source = filters.ChoiceFilter(label="Source", choices=FraudLabel.Source.choices)
    customer = IdFilter("transaction__customer")
    sample = YesNoFilter("transaction__customer__is_sample", label="Sample")
    transaction = IdFilter()
