import django_filters as filters

from core.web.filters import IdFilter
from transactions.imports.models import KeptFile
from transactions.ledger.models import Statement


class StatementFilter(filters.FilterSet):
    q = filters.CharFilter("filename", "mentions", label="File name")
    customer_name = filters.CharFilter("customer__name", "mentions", label="Customer")
    customer = IdFilter()

    class Meta:
        model = Statement
        fields = ["q", "customer_name", "status"]


class KeptFileFilter(filters.FilterSet):
    customer = IdFilter()
    pack = IdFilter()

    class Meta:
        model = KeptFile
        fields = ["customer", "pack", "kind"]
