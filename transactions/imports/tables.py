import django_tables2 as tables

from core.web.exports import Export
from core.web.tables import ON_WIDE_SCREENS, BadgeColumn, DateColumn, NumberColumn

TONES = {"Ready": "good", "Importing": "info", "Held": "warn", "Needs your answer": "warn"}
STATEMENT_EXPORT = Export(
    "statements",
    {"customer": "customer__name"}
    | {name: name for name in ("filename", "format", "status", "added", "already_there", "sha256", "uploaded_at")},
)


class StatementTable(tables.Table):
    filename = tables.Column("File", linkify=True, attrs={"td": {"class": "description"}})
    customer = tables.Column(
        linkify=lambda record: record.customer and record.customer.get_absolute_url(),
        order_by="customer__name",
        attrs=ON_WIDE_SCREENS,
    )
    status = BadgeColumn(TONES)
    added = NumberColumn()
    already_there = NumberColumn()
    uploaded_by = tables.Column(order_by="uploaded_by__username")
    uploaded_at = DateColumn(verbose_name="Uploaded", with_time=True, order_by="pk")

    class Meta:
        order_by = "-uploaded_at"
        empty_text = "No statements have been uploaded yet."
