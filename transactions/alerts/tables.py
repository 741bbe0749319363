import django_tables2 as tables
from django.db.models import F, QuerySet

from core.web.exports import Export
from core.web.tables import NUMBER, ON_WIDE_SCREENS, BadgeColumn, DateColumn, MoneyColumn
from core.web.templatetags.web import percent
from transactions.alerts.models import Alert, FraudLabel

TRANSACTION_COLUMNS = {
    "id": "transaction_id",
    "customer": "transaction__customer__name",
    **{name: f"transaction__{name}" for name in ("date", "amount", "currency", "description")},
}
ALERT_EXPORT = Export(
    "alerts",
    TRANSACTION_COLUMNS
    | {"rules": "rule_names", "version": "version__number", "status": "status", "raised": "raised_at"}
    | {"risk": "risk"},
    amounts={"amount"},
)
FRAUD_LABEL_EXPORT = Export(
    "fraud-labels",
    TRANSACTION_COLUMNS | {"fraud": "verdict", "source": "source", "by": "by__username", "at": "at", "note": "note"},
    amounts={"amount"},
)


class TransactionColumns(tables.Table):
    date = DateColumn(accessor="transaction__date")
    customer = tables.Column(
        accessor="transaction__customer",
        order_by="transaction__customer__name",
        linkify=True,
        attrs=ON_WIDE_SCREENS,
    )
    description = tables.Column(
        accessor="transaction__description",
        empty_values=(),
        linkify=lambda record: (record if isinstance(record, Alert) else record.transaction).get_absolute_url(),
        attrs={"td": {"class": "description"}},
    )
    amount = MoneyColumn(accessor="transaction__amount")

    def render_description(self, value: str) -> str:
        return value or "(no description)"


class AlertTable(TransactionColumns):
    rule_names = tables.Column("Rule", attrs={"td": {"class": "description"}})
    status = BadgeColumn({Alert.Status.OPEN.label: "warn", Alert.Status.CONFIRMED.label: "bad"})

    class Meta:
        order_by = "-date"
        empty_text = "No alerts are open. The live fraud rules check each statement as it is imported."


class RankedAlertTable(AlertTable):
    """The queue while a fraud challenger is live."""

    risk = tables.Column(attrs=NUMBER)

    class Meta(AlertTable.Meta):
        order_by = "-risk"
        sequence = ("risk", "...")

    def render_risk(self, value: float) -> str:
        return percent(value)

    def order_risk(self, alerts: QuerySet[Alert], is_descending: bool) -> tuple[QuerySet[Alert], bool]:
        risk = F("risk").desc if is_descending else F("risk").asc
        return alerts.order_by(risk(nulls_last=True)), True


class BlindAlertTable(AlertTable):
    """The queue during a trial, where some alerts must be decided without the rules or the risk."""

    class Meta(AlertTable.Meta):
        exclude = ("rule_names",)


class FraudLabelTable(TransactionColumns):
    verdict = BadgeColumn({FraudLabel.Verdict.FRAUD.label: "bad"})
    source = tables.Column()
    by = tables.Column()
    at = DateColumn(verbose_name="When")

    class Meta:
        order_by = "-at"
        empty_text = "No fraud labels. Mark a transaction on its page, decide an alert, or import labels."
