import django_tables2 as tables
from django.db.models import QuerySet
from django.utils.html import format_html

from core.web.tables import ON_WIDE_SCREENS, BadgeColumn, DateColumn
from core.web.templatetags.web import badge
from lending.intake.models import Mail


class MailTable(tables.Table):
    subject = tables.Column(linkify=True, empty_values=(), attrs={"td": {"class": "description"}})
    sender = tables.Column("From", attrs=ON_WIDE_SCREENS)
    case = tables.Column(empty_values=(), order_by="case_id")
    received_at = DateColumn(verbose_name="Arrived", with_time=True)
    status = BadgeColumn({"Waiting": "warn", "Accepted": "good"})

    class Meta:
        order_by = "status"
        empty_text = "No mail has arrived."

    def render_subject(self, record: Mail) -> str:
        note = badge("Automatic") if record.is_automatic else badge("Not read", "bad") if record.problem else ""
        return format_html("{} {}", record, note)

    def render_case(self, record: Mail) -> str:
        if record.case:
            return format_html('<a href="{}">{}</a>', record.case.get_absolute_url(), record.case.customer)
        if record.status != Mail.Status.WAITING:
            return ""
        return f"Perhaps {record.suggested_case.customer}" if record.suggested_case else "Perhaps a new application"

    def order_status(self, queryset: QuerySet[Mail], is_descending: bool) -> tuple[QuerySet[Mail], bool]:
        """Those that wait come first."""
        return queryset.order_by("status" if is_descending else "-status", "-pk"), True
