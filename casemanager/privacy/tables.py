from functools import cached_property

import django_tables2 as tables
from django.utils.http import urlencode

from casemanager.privacy.audit_display import DisplayNames, action_in_words
from casemanager.privacy.models import Erasure
from core.audit.models import Entry
from core.jobs.models import Job
from core.web.exports import Export
from core.web.tables import NUMBER, DateColumn, NumberColumn
from core.web.templatetags.web import badge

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


class AuditEntryTable(tables.Table):
    id = tables.Column("Entry", attrs=NUMBER)
    at = DateColumn(verbose_name="When", with_time=True)
    user = tables.Column(default="The system", order_by="user__username", attrs={"td": {"class": "text-nowrap"}})
    action = tables.Column(
        linkify=lambda record: f"?{urlencode({'action': record.action})}", attrs={"td": {"class": "text-nowrap"}}
    )
    subject = tables.Column(
        default="", linkify=lambda record: f"?{urlencode({'subject': record.subject})}" if record.subject else None
    )
    details = tables.Column(orderable=False, attrs={"td": {"class": "text-secondary"}})
    position = tables.Column("Chain", default="Not yet", attrs=NUMBER)

    class Meta:
        order_by = "-id"
        empty_text = "Nothing has been recorded yet."

    @cached_property
    def display_names(self) -> DisplayNames:
        return DisplayNames(row.record for row in self.paginated_rows)

    def render_action(self, value: str) -> str:
        return action_in_words(value)

    def render_subject(self, value: str) -> str:
        return self.display_names.of(value)

    def render_details(self, record: Entry) -> str:
        return "; ".join(self.display_names.details(record))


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
        if record.awaits_decision:
            return badge("Needs a decision", "warn")
        is_stopped = record.job is None or record.job.status == Job.Status.FAILED
        return badge("Stopped", "bad") if is_stopped else badge("Under way", "info")
