from datetime import date

import django_tables2 as tables
from django.conf import settings
from django.db.models import F, OrderBy, QuerySet
from django.utils import timezone
from django.utils.html import format_html
from django.utils.timesince import timesince

from core.web.exports import Export
from core.web.tables import NUMBER, ON_WIDE_SCREENS, DateColumn, IdsFirstData, MoneyColumn
from core.web.templatetags.web import badge, money
from lending.cases.models import Case
from lending.cases.models.cases import APPROVED_TERMS
from lending.cases.templatetags.cases import due, state_badge

CASE_EXPORT = Export(
    "cases",
    {"id": "id", "application_id": "application_id", "customer": "customer__name", "assignee": "assignee__username"}
    | {name: name for name in ("applied_on", "amount", "term_months", "rate", "status", "recommendation")}
    | {name: name for name in ("score", "grade", "cover", "outcome")}
    | {f"approved_{name}": f"approved_{name}" for name in APPROVED_TERMS}
    | {"decided_on": "decision__at", "decided_by": "decision__by__username", "decider_reason": "decision__reason"}
    | {"reasons": "decision__result__assessment__reasons", "industry": "customer__industry"}
    | {name: name for name in ("product", "broker", "currency", "offer_status")},
    amounts={"amount", "approved_amount", "approved_fees"},
    formats={"decided_on": timezone.localdate, "reasons": " ".join, "currency": Case.currency_meant_by},
)


class CaseTable(tables.Table):
    id = tables.Column("Case", linkify=True, attrs=ON_WIDE_SCREENS)
    customer = tables.Column(order_by="customer__name", linkify=lambda record: record.get_absolute_url())
    amount = MoneyColumn(accessor="amount_shown", verbose_name="Amount")
    status = tables.Column()
    recommendation = tables.Column()
    cover = tables.Column(attrs=NUMBER)
    score = tables.Column(attrs=NUMBER)
    applied_on = DateColumn(verbose_name="Applied")
    due_at = tables.Column("Due", empty_values=(), attrs={"td": {"class": "text-nowrap"}})
    assignee = tables.Column("Assigned to", order_by="assignee__username")

    class Meta:
        order_by = "due_at"
        empty_text = "No cases here. Start with a new application."

    def __init__(self, cases: QuerySet[Case], **options: object) -> None:
        super().__init__(IdsFirstData(cases), **options)

    def render_id(self, record: Case) -> str:
        return str(record)

    def render_customer(self, record: Case) -> str:
        return format_html("{} {}", record.customer, badge("Sample", "info") if record.customer.is_sample else "")

    def render_applied_on(self, record: Case, value: date, column: DateColumn) -> str:
        """An open case shows its age."""
        if record.status not in Case.OPEN:
            return column.render(value)
        return "Today" if value == timezone.localdate() else f"{timesince(value, timezone.localdate(), depth=1)} ago"

    def render_due_at(self, record: Case) -> str:
        return due(record)

    def order_due_at(self, queryset: QuerySet[Case], is_descending: bool) -> tuple[QuerySet[Case], bool]:
        """The cases that can be acted on, then those that wait on their applicants, then the closed ones."""
        running = OrderBy(F("due_at"), descending=is_descending, nulls_last=True)
        return queryset.order_by(running, F("waiting_since").asc(nulls_last=True), "-applied_on"), True

    def render_amount(self, value: int, record: Case) -> str:
        return money(value) if record.effective_currency == settings.CURRENCY else f"{record.currency} {money(value)}"

    def render_cover(self, value: float) -> str:
        return f"{value:.2f}"

    def render_score(self, record: Case) -> str:
        return f"{record.score:.1f} · {record.grade}"

    def render_recommendation(self, record: Case) -> str:
        return state_badge(record.recommendation)

    def render_status(self, record: Case) -> str:
        return state_badge(record.outcome or record.offer_status or record.status)
