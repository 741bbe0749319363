from datetime import datetime

import django_tables2 as tables
from django.urls import reverse

from core.web.exports import Export
from core.web.tables import BadgeColumn, DateColumn
from lending.webhooks.models import Delivery

STATUS_TONES = {"Delivered": "good", "Pending": "warn", "Failed": "bad"}
DELIVERY_EXPORT = Export(
    "webhook-deliveries",
    {name: name for name in ("id", "message_id", "event", "case", "created_at", "status", "next_attempt_at", "body")},
)


class DeliveryTable(tables.Table):
    event = tables.Column(linkify=lambda record: record.get_absolute_url())
    status = BadgeColumn(STATUS_TONES)
    case_id = tables.Column("Case", linkify=lambda value: value and reverse("cases:detail", args=[value]))
    created_at = DateColumn(with_time=True, verbose_name="Written")
    last_attempt = tables.Column(empty_values=(), orderable=False)
    next_attempt_at = DateColumn(with_time=True, verbose_name="Next attempt")

    class Meta:
        order_by = "-created_at"
        empty_text = "No messages yet. Send a test, or change a case. Sample cases send none."

    def render_case_id(self, value: int) -> str:
        return f"Case {value}"

    def render_next_attempt_at(self, record: Delivery, column: DateColumn, value: datetime) -> str:
        return column.render(value) if record.webhook.is_active else "Paused"

    def render_last_attempt(self, record: Delivery) -> str:
        attempts = list(record.attempts.all())
        return str(attempts[-1]) if attempts else "None yet"
