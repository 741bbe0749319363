from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from transactions.ledger.models.categories import Category
from transactions.ledger.models.transactions import UNCHECKED, Transaction


class Action(models.Model):
    """One thing that a person did to one row or to many, and can undo as a whole."""

    class Kind(models.TextChoices):
        SINGLE = "single", "One row"
        GROUP = "group", "A group"
        BULK = "bulk", "Bulk edit"
        IMPORT = "import", "Imported labels"
        SPLIT = "split"
        UNDO = "undo"

    kind = models.CharField(max_length=12, choices=Kind)
    by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    note = models.TextField(blank=True)
    rows = models.PositiveIntegerField(default=0)
    undoes = models.OneToOneField("self", null=True, on_delete=models.CASCADE, related_name="undone_by")

    def __str__(self) -> str:
        return f"{self.get_kind_display()} by {self.by}"


class Label(models.Model):
    """One row's part in an action. Labels are only ever added: an undo adds one that goes back."""

    transaction = models.ForeignKey(Transaction, on_delete=models.CASCADE, db_constraint=False, related_name="labels")
    action = models.ForeignKey(Action, on_delete=models.CASCADE, db_constraint=False, related_name="labels")
    from_category = models.ForeignKey(Category, on_delete=models.DO_NOTHING, **UNCHECKED)
    from_source = models.CharField(max_length=6, choices=Transaction.Source)
    previous = models.ForeignKey("self", null=True, on_delete=models.DO_NOTHING, **UNCHECKED)
    category = models.ForeignKey(Category, on_delete=models.DO_NOTHING, **UNCHECKED)

    def __str__(self) -> str:
        return f"{self.from_category_id} to {self.category_id}"


class FirstReview(models.Model):
    """What the model saw and said just before a person first labelled the row. Accuracy is measured on this."""

    transaction = models.OneToOneField(
        Transaction, primary_key=True, on_delete=models.CASCADE, db_constraint=False, related_name="first_review"
    )
    action = models.ForeignKey(Action, on_delete=models.DO_NOTHING, **UNCHECKED)
    predicted = models.ForeignKey(Category, on_delete=models.DO_NOTHING, **UNCHECKED)
    confidence = models.FloatField()
    probabilities = models.JSONField()
    model_version_id = models.IntegerField()
    features = models.JSONField(help_text="The enrichment of that moment. The rest of a row never changes.")

    def __str__(self) -> str:
        return f"{self.predicted_id} at {self.confidence:.0%}"


class Split(models.Model):
    """One part of a transaction. Where a row has parts, figures count them in its place."""

    transaction = models.ForeignKey(Transaction, on_delete=models.CASCADE, db_constraint=False, related_name="splits")
    label = models.ForeignKey(Label, on_delete=models.CASCADE, db_constraint=False, related_name="splits")
    category = models.ForeignKey(Category, on_delete=models.PROTECT, related_name="+")
    amount = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.category_id} {self.amount}"

    @classmethod
    def in_force(cls) -> models.QuerySet["Split"]:
        """Parts belong to a label, so a later label, or an undo, retires or restores them."""
        return cls.objects.filter(transaction__label=models.F("label"))
