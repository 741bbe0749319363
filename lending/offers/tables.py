import django_tables2 as tables
from django.urls import reverse

from core.web.exports import Export
from core.web.tables import ON_WIDE_SCREENS, DateColumn, MoneyColumn
from lending.cases.templatetags.cases import state_badge
from lending.offers.models import LoanOffer

OFFER_EXPORT = Export(
    "offers",
    {"id": "id", "case": "case_id", "application_id": "case__application_id", "customer": "case__customer__name"}
    | {name: name for name in ("amount", "status", "issued_at", "expires_on", "accepted_on", "settled_on")}
    | {"first_repayment_on": "first_repayment_on", "issued_by": "issued_by__username"},
    amounts={"amount"},
)


class LoanOfferTable(tables.Table):
    id = tables.Column("Letter", linkify=True, attrs=ON_WIDE_SCREENS)
    customer = tables.Column(
        "Customer",
        accessor="case__customer__name",
        linkify=lambda record: reverse("offers:case", args=[record.case_id]),
    )
    amount = MoneyColumn()
    status = tables.Column()
    issued_at = DateColumn(verbose_name="Issued")
    expires_on = DateColumn(verbose_name="Accept by")
    settled_on = DateColumn(verbose_name="Settled")

    class Meta:
        order_by = "-issued_at"
        empty_text = "No offers yet. Issue one from the Offer tab of an approved case."

    def render_id(self, record: LoanOffer) -> str:
        return str(record)

    def render_status(self, record: LoanOffer) -> str:
        return state_badge(record.status)
