from collections import defaultdict

import django_tables2 as tables
from django.db.models import prefetch_related_objects
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join

from core.access.roles import Can
from core.web.tables import NUMBER, ON_WIDE_SCREENS, DateColumn, MoneyColumn, NumberColumn
from core.web.templatetags.web import badge, money, percent
from transactions.ledger.models import Customer, Split, Transaction
from transactions.ledger.progress import review_progress


def name_with_sample_badge(customer: Customer) -> str:
    return format_html("{} {}", customer.name, badge("Sample", "info") if customer.is_sample else "")


class CustomerTable(tables.Table):
    name = tables.Column("Customer", linkify=True)
    industry = tables.Column()
    abn = tables.Column("ABN", orderable=False)
    assignees = tables.ManyToManyColumn(verbose_name="Assigned to")
    rows = NumberColumn("Transactions", orderable=False)
    pending = NumberColumn("To review", orderable=False)
    created_at = DateColumn(verbose_name="Added")

    class Meta:
        empty_text = "No customers here. Add one, then upload their bank statements."

    def render_name(self, record: Customer) -> str:
        return name_with_sample_badge(record)

    def before_render(self, request: object) -> None:
        """Count for this page's customers alone: as an annotation, a sort would count every customer's rows."""
        customers = [row.record for row in self.paginated_rows]
        counts = review_progress(customers)
        for customer in customers:
            customer.rows, customer.pending = counts.get(customer.pk, (0, 0))


class TransactionTable(tables.Table):
    """The checkboxes belong to the `bulk` form, which the review app's toolbar panel renders."""

    tick = tables.CheckBoxColumn(
        accessor="pk",
        attrs={
            "th__input": {"class": "form-check-input", "aria-label": "Tick every row", "data-tick-all": ""},
            "td__input": {"class": "form-check-input", "aria-label": "Tick this row", "name": "row", "form": "bulk"},
        },
    )
    date = DateColumn()
    customer = tables.Column(linkify=True, order_by="customer__name", attrs=ON_WIDE_SCREENS)
    account = tables.Column(orderable=False, attrs=ON_WIDE_SCREENS)
    description = tables.Column(linkify=True, empty_values=(), attrs={"td": {"class": "description"}})
    amount = MoneyColumn(order_by=("rough_amount", "amount"))  # The same order, and the first has an index.
    category = tables.Column(attrs={"td": {"class": "text-nowrap"}})
    confidence = tables.Column("Sure", attrs=NUMBER)
    source = tables.Column("Set by")

    class Meta:
        order_by = "-date"
        attrs = {"class": "stacks sortable"}
        empty_text = "No transactions here. Upload a statement from a customer's page."

    def before_render(self, request: HttpRequest) -> None:
        if not request.user.has_perm(Can.REVIEW):
            self.columns.hide("tick")
        shown = [row.record for row in self.paginated_rows]
        if request.GET.get("customer"):
            self.columns.hide("customer")
            prefetch_related_objects(shown, "account")
        else:
            self.columns.hide("account")
        self.parts: dict[int, list[Split]] = defaultdict(list)
        for part in Split.in_force().filter(transaction__in=shown).select_related("category").order_by("pk"):
            self.parts[part.transaction_id].append(part)

    def render_category(self, record: Transaction, value: object) -> str:
        parts = ((part.category, money(part.amount)) for part in self.parts[record.pk])
        return format_html_join("", '<div>{} <span class="text-secondary">{}</span></div>', parts) or str(value)

    def render_description(self, value: str) -> str:
        return value or "(no description)"

    def render_confidence(self, record: Transaction) -> str:
        return percent(record.confidence) if record.source == Transaction.Source.MODEL else ""

    def render_source(self, record: Transaction, value: str) -> str:
        if record.source != Transaction.Source.MODEL:
            return badge(value, "good" if record.source == Transaction.Source.PERSON else "info")
        if record.unfamiliar:
            return badge("Model, unfamiliar", "warn")
        return badge("Model, accepted" if record.auto_accepted else value)
