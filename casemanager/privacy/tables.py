import json
from typing import Any

import django_tables2 as tables
from django.utils.http import urlencode

from casemanager.privacy.models import Erasure
from transactions.jobs.models import Job
from transactions.web.exports import Export
from transactions.web.tables import NUMBER, DateColumn, NumberColumn
from transactions.web.templatetags.web import badge

LONGEST_VALUE = 40
ENTRY_EXPORT = Export(
    "audit-trail",
    {
        **{name: name for name in ("id", "at", "user_id")},
        "user": "user__username",
        **{name: name for name in ("action", "subject")},
        "details": "details_json",
        **{name: name for name in ("position", "seal")},
    },
)


class EntryTable(tables.Table):
    id = tables.Column("Entry", attrs=NUMBER)
    at = DateColumn(verbose_name="When", with_time=True)
    user = tables.Column(default="The system", order_by="user__username", attrs={"td": {"class": "text-nowrap"}})
    action = tables.Column(linkify=lambda value: f"?{urlencode({'action': value})}")
    subject = tables.Column(default="", linkify=lambda value: f"?{urlencode({'subject': value})}" if value else None)
    details = tables.Column(orderable=False, attrs={"td": {"class": "text-secondary"}})
    position = tables.Column("Chain", default="Not yet", attrs=NUMBER)

    class Meta:
        order_by = "-id"
        empty_text = "Nothing has been recorded yet."

    def render_details(self, value: dict[str, Any]) -> str:
        shown = {name: one if isinstance(one, str) else json.dumps(one) for name, one in value.items()}
        return ", ".join(
            f"{name.replace('_', ' ')}: {text if len(text) <= LONGEST_VALUE else text[: LONGEST_VALUE // 2] + '…'}"
            for name, text in shown.items()
        )


class ErasureTable(tables.Table):
    customer_id = tables.Column("Customer", linkify=True)
    started_at = DateColumn(verbose_name="Started", with_time=True)
    by = tables.Column(default="The system")
    reason = tables.Column()
    transactions = NumberColumn(accessor="counts__transactions", verbose_name="Transactions", orderable=False)
    finished_at = tables.Column("Status", empty_values=())

    class Meta:
        order_by = "-started_at"
        empty_text = "Nobody has been erased. An admin can erase a customer from that customer's page."

    def render_customer_id(self, value: int) -> str:
        return f"Customer {value}"

    def render_finished_at(self, record: Erasure) -> str:
        if record.finished_at:
            return badge("Finished", "good")
        is_stopped = record.job is None or record.job.status == Job.Status.FAILED
        return badge("Stopped", "bad") if is_stopped else badge("Under way", "info")
