import django_tables2 as tables
from django.utils.html import format_html

from casemanager.governance.models import Incident
from core.web.tables import DateColumn
from core.web.templatetags.web import badge


class IncidentTable(tables.Table):
    id = tables.Column("No.")
    title = tables.Column("What happened", linkify=True, attrs={"td": {"class": "description"}})
    resolved_at = tables.Column("Status", empty_values=())
    owner = tables.Column()
    opened_at = DateColumn(verbose_name="Opened", with_time=True)

    class Meta:
        order_by = "-opened_at"
        empty_text = "No limit has been breached. An incident opens here when one is."

    def render_resolved_at(self, record: Incident) -> str:
        status = badge("Resolved", "good") if record.resolved_at else badge("Open", "bad")
        return format_html("{} {}", status, badge("Sample", "info") if record.is_sample else "")
