import django_tables2 as tables

from core.web.exports import Export
from core.web.tables import NUMBER, ON_WIDE_SCREENS, DateColumn, MoneyColumn, NumberColumn
from core.web.templatetags.web import percent
from lending.cases.templatetags.cases import state_badge
from lending.monitoring.models import LoanReview

_CASE_COLUMNS = {"case": "case_id", "application_id": "case__application_id", "customer": "case__customer__name"}
REVIEW_EXPORT = Export(
    "reviews",
    {"id": "id", **_CASE_COLUMNS, "rule": "name"}
    | {name: name for name in ("status", "statements_to", "raised_at", "closed_at", "note")}
    | {"closed_by": "closed_by__username"},
)
LOAN_EXPORT = Export(
    "borrowers",
    _CASE_COLUMNS | {name: name for name in ("amount", "statements_to", "checked_on", "open_reviews", "could_offer")},
    amounts={"amount", "could_offer"},
)


class LoanReviewTable(tables.Table):
    name = tables.Column("Review", linkify=True)
    customer = tables.Column("Customer", accessor="case__customer__name")
    status = tables.Column()
    findings = tables.Column("What was found", orderable=False, attrs=ON_WIDE_SCREENS)
    raised_at = DateColumn(verbose_name="Raised")

    class Meta:
        order_by = ("-status", "-raised_at")
        empty_text = "No reviews. Upload a borrower's new statements, and they are checked within moments."

    def render_status(self, record: LoanReview) -> str:
        return state_badge(record.status)

    def render_findings(self, value: list[str]) -> str:
        return " ".join(value[:2])


class MonitoredLoanTable(tables.Table):
    customer = tables.Column(
        "Customer", accessor="case__customer__name", linkify=lambda record: record.get_absolute_url()
    )
    amount = MoneyColumn(verbose_name="Approved")
    could_offer = MoneyColumn(verbose_name="Could be offered")
    open_reviews = NumberColumn(verbose_name="Open reviews")
    revenue = tables.Column("Revenue's change", accessor="facts__revenue_change", orderable=False, attrs=NUMBER)
    statements_to = DateColumn(verbose_name="Statements to")

    class Meta:
        order_by = "customer"
        empty_text = "No borrowers yet. A loan is listed once it is settled, or its customer sends new statements."

    def render_revenue(self, value: float) -> str:
        return percent(value)
