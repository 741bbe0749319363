import django_tables2 as tables
from django.db.models import Count
from django.http import HttpRequest
from django.urls import reverse

from core.web.tables import ON_WIDE_SCREENS, DateColumn, MoneyColumn, NumberColumn
from transactions.ledger.models import Action, Customer, MovedRow
from transactions.ledger.tables import name_with_sample_badge
from transactions.review.history import describe
from transactions.review.label_outcomes import moved_rows_url


def subject_url(record: Action) -> str | None:
    """The rule that an action made or changed, or else the rows that it touched."""
    if hasattr(record, "rule"):
        return reverse("review:rule", args=[record.rule.version_of_id or record.rule.pk])
    if (done := record.undoes or record).kind == Action.Kind.NOTE:
        return next((reverse("ledger:transaction", args=[note.transaction_id]) for note in done.notes.all()), None)
    query = {"action": done.pk} | ({"customer": record.customer_id} if record.customer_id else {})
    return reverse("ledger:transactions", query=query) if record.rows else None


def moved_url(record: Action) -> str | None:
    return moved_rows_url(record) if record.moved else None  # type: ignore[attr-defined]


def queue_url(record: Customer) -> str:
    return reverse("review:queue", query={"customer": record.pk})


class ActionTable(tables.Table):
    at = DateColumn(verbose_name="When", with_time=True, order_by="pk")
    by = tables.Column("Who", orderable=False, attrs=ON_WIDE_SCREENS)
    customer = tables.Column(
        linkify=lambda record: record.customer and record.customer.get_absolute_url(),
        orderable=False,
        empty_values=(),
        attrs=ON_WIDE_SCREENS,
    )
    what = tables.Column(
        "What", accessor="pk", orderable=False, linkify=subject_url, attrs={"td": {"class": "description"}}
    )
    moved = NumberColumn("Others moved", orderable=False, default="", empty_values=(None, 0), linkify=moved_url)
    undo = tables.TemplateColumn(template_name="review/cells/undo.html", verbose_name="Undo", orderable=False)

    class Meta:
        order_by = "-at"
        empty_text = "Nobody has reviewed anything yet."

    def render_customer(self, record: Action) -> str:
        return str(record.customer or ("Several" if record.rows else "All"))

    def render_what(self, record: Action) -> str:
        return describe(record) + ("" if record.teaches else " It teaches nothing.")

    def before_render(self, request: HttpRequest) -> None:
        actions = [row.record for row in self.paginated_rows]
        counts = dict(MovedRow.objects.filter(action__in=actions).values_list("action").annotate(Count("pk")))
        for action in actions:
            action.moved = counts.get(action.pk, 0)


class RuleTable(tables.Table):
    customer = tables.Column("For", linkify=True, default="All customers")
    rule = tables.TemplateColumn(template_name="review/cells/rule.html", verbose_name="When a row is")
    category = tables.Column("Give it")
    controls = tables.TemplateColumn(template_name="review/cells/rule_controls.html", verbose_name="Order")

    class Meta:
        orderable = False
        empty_text = "No rules yet. Corrections teach the model by themselves, so a rule is for what must never vary."


class ProgressTable(tables.Table):
    name = tables.Column("Customer", linkify=True)
    assignees = tables.TemplateColumn(
        template_name="review/cells/assignees.html", verbose_name="Assigned to", orderable=False
    )
    progress = tables.TemplateColumn(template_name="review/cells/progress.html", orderable=False)
    pending = NumberColumn("To review", accessor="backlog__pending", linkify=queue_url)

    class Meta:
        empty_text = "No customer has transactions yet. Upload a statement."

    def render_name(self, record: Customer) -> str:
        return name_with_sample_badge(record)


class DisagreementTable(tables.Table):
    row = tables.TemplateColumn(template_name="review/cells/disputed_row.html", verbose_name="Transaction")
    amount = MoneyColumn(accessor="transaction__amount")
    first = tables.TemplateColumn(
        template_name="review/cells/label.html", accessor="disagreement__overruled", verbose_name="First"
    )
    then = tables.TemplateColumn(template_name="review/cells/label.html", verbose_name="Then", empty_values=())

    class Meta:
        orderable = False
        empty_text = "Nobody disagrees. A row comes here when one reviewer changes the category that another gave it."
