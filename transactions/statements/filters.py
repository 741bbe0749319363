import django_filters as filters

from transactions.ledger.models import Statement
from transactions.web.filters import IdFilter


class StatementFilter(filters.FilterSet):
    q = filters.CharFilter("filename", "icontains", label="File name")
    customer_name = filters.CharFilter("customer__name", "icontains", label="Customer")
    customer = IdFilter()

    class Meta:
        model = Statement
        fields = ["q", "customer_name", "status"]
