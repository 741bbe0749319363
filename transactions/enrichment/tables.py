import django_tables2 as tables

from core.web.exports import Export
from core.web.tables import DateColumn, NumberColumn
from core.web.templatetags.web import badge
from ml.enrichment.vocabulary import Kind
from transactions.enrichment.models import Check

COUNTERPARTY_EXPORT = Export("counterparties", {"Name": "name", "Kind": "kind", "Transactions": "rows"})
ENTRY_EXPORT = Export(
    "lists", {"Name": "name", "Kind": "kind", "Same as": "same_as", "Ordinary": "ordinary", "In use": "is_active"}
)
CHECK_EXPORT = Export(
    "checks",
    {
        "Time": "checked_at",
        "Customer": "customer__name",
        "Source": "source",
        "Register": "register_name",
        "Outcome": "outcome",
        "Answer": "summary",
    },
)


class CounterpartyTable(tables.Table):
    name = tables.Column(linkify=("enrichment:counterparty", [tables.A("pk")]), order_by="key")
    kind = tables.Column()
    rows = NumberColumn("Transactions")

    class Meta:
        order_by = "name"
        empty_text = "No counterparties here. They appear as statements are uploaded."

    def render_kind(self, value: str) -> str:
        return Kind(value).label


class ListEntryTable(tables.Table):
    name = tables.Column(linkify=True, order_by="folded_name")
    kind = tables.Column()
    same_as = tables.Column()
    ordinary = tables.Column("Matches")
    is_active = tables.Column("Status")
    changed_at = DateColumn(verbose_name="Changed", default="Default")

    class Meta:
        order_by = "name"
        empty_text = "No names here."

    def render_ordinary(self, value: bool) -> str:
        return "As the name only" if value else "Anywhere"

    def render_is_active(self, value: bool) -> str:
        return badge("In use", "good") if value else badge("Off")


class CheckTable(tables.Table):
    checked_at = DateColumn(with_time=True, verbose_name="Time", linkify=("enrichment:check", [tables.A("pk")]))
    customer = tables.Column(linkify=True, order_by="customer__name")
    source = tables.Column()
    outcome = tables.Column()
    summary = tables.Column("Answer", orderable=False)

    class Meta:
        order_by = "-checked_at"
        empty_text = "No checks here. An analyst runs them from a customer's page."

    def render_source(self, record: Check) -> str:
        return str(record)

    def render_outcome(self, record: Check) -> str:
        return badge(record.verdict, record.tone)
