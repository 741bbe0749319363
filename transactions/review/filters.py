import django_filters as filters
from django.db.models import QuerySet

from core.access.roles import Can, users_who
from core.web.filters import CheckboxFilter, IdFilter, YesNoFilter
from transactions.ledger.filters import CustomerFilter, category_choices
from transactions.ledger.models import Action, Customer, Label
from transactions.review.models import Note, Rule, SpotCheck


class ActionFilter(filters.FilterSet):
    by = filters.ModelChoiceFilter(label="By", queryset=users_who(Can.REVIEW))
    date_from = filters.DateFilter("at", "date__gte", label="From")
    date_to = filters.DateFilter("at", "date__lte", label="To")
    customer = IdFilter()

    class Meta:
        model = Action
        fields = ["by", "kind"]


class ProgressFilter(CustomerFilter):
    waiting = CheckboxFilter(label="With rows to review only", method="with_backlog")

    def with_backlog(self, customers: QuerySet[Customer], _: str, is_ticked: bool) -> QuerySet[Customer]:
        return customers.filter(backlog__pending__gt=0) if is_ticked else customers


class RuleFilter(filters.FilterSet):
    q = filters.CharFilter(label="Text or counterparty", method="search")
    customer_name = filters.CharFilter("customer__name", "mentions", label="Customer")
    category = filters.ChoiceFilter(label="Category", choices=category_choices)
    is_active = YesNoFilter(label="Switched on")
    customer = IdFilter(method="applying_to")

    class Meta:
        model = Rule
        fields = ["q", "customer_name", "category", "is_active"]

    def search(self, rules: QuerySet[Rule], _: str, text: str) -> QuerySet[Rule]:
        return rules.filter(text__mentions=text) | rules.filter(counterparty__name__mentions=text)

    def applying_to(self, rules: QuerySet[Rule], _: str, customer: int) -> QuerySet[Rule]:
        return rules.filter(customer=customer) | rules.filter(customer=None)


class NoteFilter(filters.FilterSet):
    transaction = IdFilter()
    asked_of = IdFilter()
    unanswered = YesNoFilter("answered_by", lookup_expr="isnull")

    class Meta:
        model = Note
        fields = ["transaction", "asked_of"]


class DisagreementFilter(filters.FilterSet):
    customer_name = filters.CharFilter("transaction__customer__name", "mentions", label="Customer")
    by = filters.ModelChoiceFilter("action__by", label="Changed by", queryset=users_who(Can.REVIEW))
    customer = IdFilter("transaction__customer")

    class Meta:
        model = Label
        fields = ["customer_name", "by"]


class SpotCheckFilter(filters.FilterSet):
    is_open = YesNoFilter("transaction__label", lookup_expr="isnull")

    class Meta:
        model = SpotCheck
        fields = ["is_open"]
