from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.web.templatetags.web import money
from transactions.ledger.models import Action, Category, Counterparty, Customer, Label, Transaction
from transactions.ledger.models.customers import of_visible_customers
from transactions.ledger.models.dependents import deleted_with_transaction
from transactions.ledger.models.transactions import UNCONSTRAINED


class NoteQuerySet(models.QuerySet["Note"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(of_visible_customers(user, "transaction__customer"), action__undone_by=None)

    def open_questions(self) -> Self:
        return self.filter(asked_of__isnull=False, answered_by=None)


@deleted_with_transaction("transaction", is_peoples_work=True)
class Note(models.Model):
    """A note on a row. With `asked_of` it is a question, which stays open until somebody else answers it."""

    transaction = models.ForeignKey(Transaction, on_delete=models.CASCADE, db_constraint=False, related_name="notes")
    action = models.ForeignKey(Action, on_delete=models.CASCADE, db_constraint=False, related_name="notes")
    text = models.TextField()
    asked_of = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    answered_by = models.ForeignKey(Action, null=True, on_delete=models.SET_NULL, related_name="answered_questions")

    objects = NoteQuerySet.as_manager()

    def __str__(self) -> str:
        return self.text


@deleted_with_transaction("transaction")
class Disagreement(models.Model):
    """A label that overrules another person's. It is open while that label is in force."""

    transaction = models.ForeignKey(Transaction, on_delete=models.CASCADE, db_constraint=False, related_name="+")
    label = models.OneToOneField(
        Label, primary_key=True, on_delete=models.DO_NOTHING, db_constraint=False, related_name="disagreement"
    )
    overruled = models.ForeignKey(Label, on_delete=models.DO_NOTHING, **UNCONSTRAINED)

    def __str__(self) -> str:
        return f"Label {self.label_id} over label {self.overruled_id}"


class RuleQuerySet(models.QuerySet["Rule"]):
    def current(self) -> Self:
        return self.filter(version_of=None)

    def visible_to(self, user: User) -> Self:
        return self.current().filter(models.Q(customer=None) | models.Q(customer__in=Customer.objects.visible_to(user)))

    def in_order(self) -> Self:
        """The first that matches wins. A customer's own rules come before those for everyone."""
        return self.order_by(models.F("customer").asc(nulls_last=True), "position", "pk")


class Rule(models.Model):
    """A categorisation rule. Each change saves the old terms as an inactive copy (`version_of`), for undo."""

    customer = models.ForeignKey(Customer, null=True, blank=True, on_delete=models.CASCADE, related_name="rules")
    text = models.CharField("description contains", max_length=200, blank=True)
    counterparty = models.ForeignKey(Counterparty, null=True, blank=True, on_delete=models.CASCADE, related_name="+")
    direction = models.CharField(max_length=6, choices=Category.Direction)
    amount_min = models.BigIntegerField("amount at least", null=True, blank=True, help_text="Without its sign.")
    amount_max = models.BigIntegerField("amount at most", null=True, blank=True, help_text="Without its sign.")
    category = models.ForeignKey(Category, on_delete=models.PROTECT, related_name="+")
    position = models.PositiveIntegerField(default=0)
    is_active = models.BooleanField(default=True)
    action = models.OneToOneField(Action, on_delete=models.CASCADE, related_name="rule", help_text="That made it.")
    version_of = models.ForeignKey("self", null=True, editable=False, on_delete=models.CASCADE, related_name="versions")

    objects = RuleQuerySet.as_manager()

    def __str__(self) -> str:
        conditions = [{"in": "Money in", "out": "Money out"}.get(self.direction, "Money in or out")]
        if self.counterparty:
            conditions.append(f"with {self.counterparty}")
        if self.text:
            conditions.append(f"containing “{self.text}”")
        if self.amount_min is not None:
            conditions.append(f"from {money(self.amount_min)}")
        if self.amount_max is not None:
            conditions.append(f"up to {money(self.amount_max)}")
        return " ".join(conditions)

    def get_absolute_url(self) -> str:
        return reverse("review:rule", args=[self.pk])


class Merge(models.Model):
    """What moved when a category was merged away, by id, so that restoring it can move them back."""

    category = models.OneToOneField(Category, primary_key=True, on_delete=models.CASCADE, related_name="merge")
    role = models.CharField(max_length=20, choices=Category.Role)
    absorbed = models.JSONField(help_text="The categories that had been merged into it.")
    rules = models.JSONField()
    parts = models.JSONField()
    spot_checks = models.JSONField()

    def __str__(self) -> str:
        return f"Merge of {self.category_id}"


class Backlog(models.Model):
    """Cached counts that rank customers for review. The queue itself is built from the transactions."""

    customer = models.OneToOneField(Customer, primary_key=True, on_delete=models.CASCADE, related_name="backlog")
    rows = models.PositiveIntegerField()
    pending = models.PositiveIntegerField()
    doubt = models.BigIntegerField(help_text="The cents that are likely to be in the wrong category.")

    def __str__(self) -> str:
        return f"{self.pending:,} of {self.rows:,} to review"

    @property
    def settled(self) -> int:
        return self.rows - self.pending


class AcceptPolicy(models.Model):
    """The target precision of auto-accept. The latest row applies."""

    precision = models.FloatField(null=True, help_text="Null turns auto-accept off.")
    by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return "off" if self.precision is None else f"{self.precision:.1%}"


class SpotCheckQuerySet(models.QuerySet["SpotCheck"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(of_visible_customers(user, "transaction__customer"))

    def open(self) -> Self:
        return self._joined_first().filter(transaction__label=None)

    def checked(self) -> Self:
        return self._joined_first().filter(transaction__label__isnull=False)

    def _joined_first(self) -> Self:
        """Make SQLite start the join from this table. Without statistics, it would scan the transactions instead."""
        return self.filter(pk__in=SpotCheck.objects.values("pk"))


@deleted_with_transaction("transaction")
class SpotCheck(models.Model):
    """An accepted row, drawn at random. It is checked once a person has labelled it."""

    transaction = models.OneToOneField(
        Transaction, on_delete=models.CASCADE, db_constraint=False, related_name="spot_check"
    )
    accepted = models.ForeignKey(Category, on_delete=models.PROTECT, related_name="+")
    model_version_id = models.IntegerField()
    drawn_at = models.DateTimeField(default=timezone.now)

    objects = SpotCheckQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Spot check of transaction {self.transaction_id}"


class SavedViewQuerySet(models.QuerySet["SavedView"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(owner=user)


class SavedView(models.Model):
    """A filter of the transactions list, under a name."""

    owner = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+")
    name = models.CharField(max_length=60)
    query = models.TextField(blank=True)
    customer = models.ForeignKey(Customer, null=True, on_delete=models.CASCADE, related_name="+")

    objects = SavedViewQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_saved_view")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"{reverse('ledger:transactions')}?{self.query}"
