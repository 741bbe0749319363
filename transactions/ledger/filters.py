from typing import Any

import django_filters as filters
from django import forms
from django.db.models import F, Q, QuerySet

from core.access.roles import Can, users_who
from core.web.filters import CheckboxFilter, IdFilter, IdListFilter, MoneyFilter, YesNoFilter
from core.web.forms import SEARCH_BOX, parse_amount_search
from ml.explainers.reasons import NEAR_TIE
from transactions.ledger import amount_index, index_hints, search
from transactions.ledger.index_hints import RELATED_FILTERS, has_part_in, hints_for_filters
from transactions.ledger.models import (
    Account,
    Category,
    Customer,
    Label,
    MovedRow,
    Split,
    Statement,
    Tagging,
    Transaction,
)
from transactions.ledger.models.customers import CustomerQuerySet

Rows = QuerySet[Transaction]


class CustomerFilter(filters.FilterSet):
    q = filters.CharFilter(label="Search", method="search")
    industry = filters.CharFilter(lookup_expr="mentions", label="Industry")
    assignee = filters.ModelChoiceFilter("assignees", label="Assigned to", queryset=users_who(Can.REVIEW))
    sample = YesNoFilter("is_sample", label="Sample")

    class Meta:
        model = Customer
        fields = ["q", "industry", "state", "assignee", "sample"]

    def search(self, customers: CustomerQuerySet, _: str, text: str) -> CustomerQuerySet:
        """By name, ABN or owner, or by a holder or an address on their statements."""
        printed = Statement.objects.filter(Q(holders__mentions=text) | Q(address__mentions=text))
        return customers.named(text) | customers.filter(Q(owners__mentions=text) | Q(pk__in=printed.values("customer")))


class AccountFilter(filters.FilterSet):
    customer = IdFilter()

    class Meta:
        model = Account
        fields = ["customer"]


def category_choices() -> list[tuple[str, str]]:
    return list(Category.objects.values_list("code", "name"))


class TransactionFilter(filters.FilterSet):
    one_page = False

    q = filters.CharFilter(label="Search", method="search", max_length=300, widget=SEARCH_BOX)
    customer_name = filters.CharFilter(label="Customer", method="by_related")
    category = filters.ChoiceFilter(label="Category", choices=category_choices, method="by_related")
    status = filters.ChoiceFilter(
        label="Set by",
        method="with_status",
        choices=[
            ("pending", "Model, to review"),
            ("accepted", "Model, accepted"),
            ("rule", "Rule"),
            ("person", "Person"),
        ],
    )
    direction = filters.ChoiceFilter(
        label="Direction", method="in_direction", choices=[("in", "Money in"), ("out", "Money out")]
    )
    prominent = ("q", "customer_name", "category", "status", "date_from", "date_to")

    exact = filters.CharFilter(label="Description is exactly", method="search_exactly", max_length=1000)
    date_from = filters.DateFilter("date", "gte", label="From")
    date_to = filters.DateFilter("date", "lte", label="To")
    amount_min = MoneyFilter("amount", "gte", label="Amount at least", help_text="Money out is negative.")
    amount_max = MoneyFilter("amount", "lte", label="Amount at most")
    confidence_min = filters.NumberFilter(
        "confidence", "gte", label="Confidence from (0 to 1)", min_value=0, max_value=1
    )
    confidence_max = filters.NumberFilter("confidence", "lte", label="Confidence up to", min_value=0, max_value=1)
    predicted = filters.ChoiceFilter(label="The model said", choices=category_choices)
    role = filters.ChoiceFilter(label="Cash-flow role", choices=Category.Role.choices, method="by_related")
    counterparty_name = filters.CharFilter(label="Counterparty", method="by_related")
    bank = filters.CharFilter(label="Bank", method="by_related")
    industry = filters.CharFilter(label="Industry", method="by_related")
    currency = filters.CharFilter(lookup_expr="iexact", label="Currency", max_length=3)
    suburb = filters.CharFilter(lookup_expr="iexact", label="Suburb")
    state = filters.CharFilter(lookup_expr="iexact", label="State")
    country = filters.CharFilter(lookup_expr="iexact", label="Country")
    reference = filters.CharFilter(label="Reference", method="with_reference", max_length=300)
    tagged = filters.CharFilter(label="Tag", method="with_tag")
    is_split = CheckboxFilter(label="Split rows only", method="split_rows")
    unfamiliar = YesNoFilter(label="Unfamiliar")
    sample = YesNoFilter(label="Sample customers", method="in_population")
    near_tie = CheckboxFilter(label="Near ties only", method="near_ties")

    # Links from other pages set these.
    customer = IdFilter()
    account = IdFilter()
    statement = IdFilter()
    counterparty = IdFilter()
    model_version = IdFilter("model_version_id")
    rule = IdFilter("rule_id")
    action = IdFilter("id", method="touched_by")
    moved_by = IdFilter("id", method="moved_by_action", title="Rows that followed a label")
    labelled_by = IdFilter("id", method="once_labelled_by", title="One person's labels")
    ids = IdListFilter("pk")
    source = filters.ChoiceFilter(choices=Transaction.Source.choices, widget=forms.HiddenInput)

    class Meta:
        model = Transaction
        fields = ["direction", "amount_min", "amount_max", "kind", "channel", "tag", "recurrence", "abn"]

    def filter_queryset(self, rows: Rows) -> Rows:
        hints = hints_for_filters(self.form.cleaned_data, one_page=self.one_page)
        return super().filter_queryset(rows.filter(*hints))  # type: ignore[no-any-return]

    def search(self, rows: Rows, _: str, text: str) -> Rows:
        if not (amounts := parse_amount_search(text)):
            return rows.filter(search.containing(text, one_page=self.one_page))
        same_amount = amount_index.amount_in(amounts)
        same_amount = index_hints.index_hint(same_amount, index="rough_amount") or index_hints.unindexed(same_amount)
        return rows.filter(search.containing(text, one_page=self.one_page) | same_amount)

    def search_exactly(self, rows: Rows, _: str, text: str) -> Rows:
        return rows.filter(search.equal_to(text))

    def with_reference(self, rows: Rows, _: str, text: str) -> Rows:
        """A reference is part of the description, so the description's index narrows the search first."""
        narrowed = search.containing(text, one_page=self.one_page) if len(text) >= index_hints.TRIGRAM else Q()
        return rows.filter(narrowed, reference__mentions=text)

    def by_related(self, rows: Rows, name: str, text: str) -> Rows:
        field, find_related = RELATED_FILTERS[name]
        related = find_related(text)
        condition = Q(**{f"{field}__in": related})
        return self.filter_related(rows, condition | has_part_in(related) if field == "category" else condition)

    @property
    def categories(self) -> frozenset[str] | None:
        """The codes that the filters on category and role allow, or None if neither is used."""
        values = self.form.cleaned_data if self.is_valid() else {}
        chosen = {field: values[name] for name, field in (("category", "code"), ("role", "role")) if values.get(name)}
        return frozenset(Category.objects.filter(**chosen).values_list("pk", flat=True)) if chosen else None

    def filter_related(self, rows: Rows, condition: Q) -> Rows:
        return rows.filter(condition)

    def in_population(self, rows: Rows, _: str, sample: bool) -> Rows:
        samples = Q(customer__in=Customer.objects.filter(is_sample=True))
        return rows.filter(samples if sample else ~samples)

    def with_status(self, rows: Any, _: str, status: str) -> Any:
        if status == "pending":
            return rows.pending()
        return rows.filter(auto_accepted=True) if status == "accepted" else rows.filter(source=status)

    def in_direction(self, rows: Rows, _: str, direction: str) -> Rows:
        return rows.filter(amount__gte=0) if direction == "in" else rows.filter(amount__lt=0)

    def near_ties(self, rows: Rows, _: str, is_ticked: bool) -> Rows:
        return rows.filter(confidence__lt=F("runner_up_confidence") + NEAR_TIE) if is_ticked else rows

    def with_tag(self, rows: Rows, _: str, name: str) -> Rows:
        return rows.filter(pk__in=Tagging.in_force().filter(name=Tagging.spelled(name)).values("transaction"))

    def touched_by(self, rows: Rows, _: str, action: int) -> Rows:
        labelled = Label.objects.filter(action=action).values("transaction")
        tagged = Tagging.objects.filter(Q(action=action) | Q(removed_by=action)).values("transaction")
        return rows.filter(pk__in=labelled.union(tagged))

    def moved_by_action(self, rows: Rows, _: str, action: int) -> Rows:
        return rows.filter(pk__in=MovedRow.objects.filter(action=action).values("transaction"))

    def once_labelled_by(self, rows: Rows, _: str, user: int) -> Rows:
        return rows.filter(index_hints.id_in("pk", Label.objects.filter(action__by=user).values("transaction")))

    def split_rows(self, rows: Rows, _: str, is_ticked: bool) -> Rows:
        return rows.filter(pk__in=Split.in_force().values("transaction")) if is_ticked else rows


class PagedTransactionFilter(TransactionFilter):
    """Selects the same rows, with queries tuned for reading one page in date or id order."""

    one_page = True

    def filter_related(self, rows: Rows, condition: Q) -> Rows:
        """Avoid the index: `hints_for_filters` has already used it if few rows match, and many would all be sorted."""
        return rows.filter(index_hints.unindexed(condition))
