from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from core.access.roles import Can
from transactions.ledger.models.categories import Category
from transactions.ledger.models.customers import Customer, of_visible_customers
from transactions.ledger.models.dependents import deleted_with_transaction
from transactions.ledger.models.transactions import UNCONSTRAINED, Transaction


class ActionQuerySet(models.QuerySet["Action"]):
    def visible_to(self, user: User) -> Self:
        """An action on several customers is visible only to its author and to users who can see every customer."""
        if user.has_perm(Can.VIEW_ALL):
            return self
        return self.filter(of_visible_customers(user) | models.Q(customer=None, by=user))

    def undoable(self) -> Self:
        return self.filter(undone_by=None).exclude(kind=Action.Kind.UNDO)


class Action(models.Model):
    """One thing that a person did to one row or to many, and can undo as a whole. It holds no customer's text."""

    class Kind(models.TextChoices):
        SINGLE = "single", "One row"
        GROUP = "group", "A group"
        BULK = "bulk", "Bulk edit"
        IMPORT = "import", "Imported labels"
        SPLIT = "split"
        SETTLE = "settle", "Disagreement settled"
        UNDO = "undo"
        NOTE = "note"
        TAG = "tag"
        UNTAG = "untag", "Tag removed"
        RULE = "rule", "New rule"
        RULE_EDIT = "rule_edit", "Rule changed"
        RULE_ON = "rule_on", "Rule switched on"
        RULE_OFF = "rule_off", "Rule switched off"
        RULE_UP = "rule_up", "Rule moved up"
        RULE_DOWN = "rule_down", "Rule moved down"

    # Actions that label many rows with one decision. See `transactions.ledger.judgements`.
    GROUP_KINDS = (Kind.GROUP.value, Kind.BULK.value, Kind.SETTLE.value)

    kind = models.CharField(max_length=12, choices=Kind)
    by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    rows = models.PositiveIntegerField(default=0)
    customer = models.ForeignKey(
        Customer, null=True, on_delete=models.CASCADE, related_name="+", help_text="Where all its rows are one's."
    )
    category = models.ForeignKey(
        Category, null=True, on_delete=models.PROTECT, related_name="+", help_text="Where all its rows got one."
    )
    undoes = models.OneToOneField("self", null=True, on_delete=models.CASCADE, related_name="undone_by")
    teaches = models.BooleanField(default=True, help_text="If not, no model learns from its labels.")

    objects = ActionQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.get_kind_display()} by {self.by}"


@deleted_with_transaction("transaction", is_peoples_work=True)
class Label(models.Model):
    """The category that one action gave to one transaction. Labels are append-only: an undo adds a reversing label."""

    transaction = models.ForeignKey(Transaction, on_delete=models.CASCADE, db_constraint=False, related_name="labels")
    action = models.ForeignKey(Action, on_delete=models.CASCADE, db_constraint=False, related_name="labels")
    from_category = models.ForeignKey(Category, on_delete=models.DO_NOTHING, **UNCONSTRAINED)
    from_source = models.CharField(max_length=6, choices=Transaction.Source)
    previous = models.ForeignKey("self", null=True, on_delete=models.DO_NOTHING, **UNCONSTRAINED)
    category = models.ForeignKey(Category, on_delete=models.DO_NOTHING, **UNCONSTRAINED)
    note = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["id"], condition=models.Q(from_source="person"), name="label_overruling")]

    def __str__(self) -> str:
        return f"{self.from_category_id} to {self.category_id}"


@deleted_with_transaction("transaction")
class MovedRow(models.Model):
    """An unlabelled row whose category changed when the model learned from an action, or forgot it."""

    transaction = models.ForeignKey(Transaction, on_delete=models.CASCADE, db_constraint=False, related_name="+")
    action = models.ForeignKey(Action, on_delete=models.CASCADE, db_constraint=False, related_name="moved_rows")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["action", "transaction"], name="row_moved_once")]

    def __str__(self) -> str:
        return f"Transaction {self.transaction_id}, moved by action {self.action_id}"


@deleted_with_transaction("transaction", is_peoples_work=True)
class FirstReview(models.Model):
    """A row's features and prediction just before it was first labelled. Accuracy is measured on these predictions."""

    transaction = models.OneToOneField(
        Transaction, primary_key=True, on_delete=models.CASCADE, db_constraint=False, related_name="first_review"
    )
    action = models.ForeignKey(Action, on_delete=models.DO_NOTHING, **UNCONSTRAINED)
    predicted = models.ForeignKey(Category, on_delete=models.DO_NOTHING, **UNCONSTRAINED)
    confidence = models.FloatField()
    probabilities = models.JSONField()
    model_version_id = models.IntegerField()
    features = models.JSONField(help_text="The enrichment of that moment. The rest of a row never changes.")

    def __str__(self) -> str:
        return f"{self.predicted_id} at {self.confidence:.0%}"


@deleted_with_transaction("transaction", is_peoples_work=True)
class Split(models.Model):
    """One part of a split transaction. Totals count the parts instead of the transaction."""

    transaction = models.ForeignKey(Transaction, on_delete=models.CASCADE, db_constraint=False, related_name="splits")
    label = models.ForeignKey(Label, on_delete=models.CASCADE, db_constraint=False, related_name="splits")
    category = models.ForeignKey(Category, on_delete=models.PROTECT, related_name="+")
    amount = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.category_id} {self.amount}"

    @classmethod
    def in_force(cls) -> models.QuerySet["Split"]:
        """The parts of each transaction's current label. A later label hides them, and an undo restores them."""
        return cls.objects.filter(transaction__label=models.F("label"))


@deleted_with_transaction("transaction", is_peoples_work=True)
class Tagging(models.Model):
    """A user's tag on a transaction. A removed tag is kept with `removed_by` set, so that an undo can restore it."""

    transaction = models.ForeignKey(Transaction, on_delete=models.CASCADE, db_constraint=False, related_name="taggings")
    name = models.CharField(max_length=40, db_index=True)
    action = models.ForeignKey(Action, on_delete=models.CASCADE, db_constraint=False, related_name="taggings")
    removed_by = models.ForeignKey(
        Action, null=True, on_delete=models.DO_NOTHING, db_constraint=False, related_name="removed_taggings"
    )

    def __str__(self) -> str:
        return self.name

    @classmethod
    def in_force(cls) -> models.QuerySet["Tagging"]:
        return cls.objects.filter(removed_by=None)

    @staticmethod
    def spelled(typed: str) -> str:
        return " ".join(typed.lower().lstrip("# ").split())[:40]
