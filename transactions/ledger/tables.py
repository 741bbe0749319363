import django_tables2 as tables
from django.utils.html import format_html

from transactions.ledger.models import Customer, Transaction
from transactions.ledger.progress import progress_of
from transactions.web.exports import Export
from transactions.web.tables import NUMBER, DateColumn, MoneyColumn, NumberColumn
from transactions.web.templatetags.web import badge, percent

CUSTOMER_EXPORT = Export(
    "customers", {name: name for name in ("id", "name", "trading_name", "abn", "industry", "state", "is_sample")}
)
TRANSACTION_EXPORT = Export(
    "transactions",
    {
        "id": "id",
        "customer": "customer__name",
        "industry": "customer__industry",
        "bank": "account__bank",
        "account": "account__number",
        **{name: name for name in ("date", "amount", "currency", "description", "balance", "category", "source")},
        "confidence": "confidence",
        "counterparty": "counterparty__name",
    },
    amounts={"amount", "balance"},
)


class CustomerTable(tables.Table):
    name = tables.Column("Customer", linkify=True)
    industry = tables.Column()
    abn = tables.Column("ABN", orderable=False)
    assignees = tables.ManyToManyColumn(verbose_name="Assigned to")
    rows = NumberColumn("Transactions", orderable=False)
    pending = NumberColumn("To review", orderable=False)
    created_at = DateColumn(verbose_name="Added")

    class Meta:
        order_by = "name"
        empty_text = "No customers here. Add one, then upload their bank statements."

    def render_name(self, record: Customer) -> str:
        return format_html("{} {}", record.name, badge("Sample", "info") if record.is_sample else "")

    def before_render(self, request: object) -> None:
        """Count for this page's customers alone: as an annotation, a sort would count every customer's rows."""
        customers = [row.record for row in self.paginated_rows]
        counts = progress_of(customers)
        for customer in customers:
            customer.rows, customer.pending = counts.get(customer.pk, (0, 0))


class TransactionTable(tables.Table):
    date = DateColumn()
    customer = tables.Column(linkify=True, order_by="customer__name", attrs={"td": {"class": "clipped"}})
    description = tables.Column(linkify=True, empty_values=(), attrs={"td": {"class": "description"}})
    amount = MoneyColumn()
    category = tables.Column(attrs={"td": {"class": "text-nowrap"}})
    confidence = tables.Column("Sure", attrs=NUMBER)
    source = tables.Column("Set by")

    class Meta:
        order_by = "-date"
        empty_text = "No transactions here. Upload a statement from a customer's page."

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
