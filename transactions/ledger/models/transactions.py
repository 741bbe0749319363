from typing import Any, Self

from django.contrib.auth.models import User
from django.db import models
from django.db.models.functions import Coalesce, Lower
from django.urls import reverse

from ml.enrichment import vocabulary
from transactions.ledger.models.categories import Category
from transactions.ledger.models.customers import Account, Customer, of_visible_customers
from transactions.ledger.models.statements import Statement

# Checking and indexing a foreign key costs more than the insert itself, so only those that must hold are constrained.
UNCONSTRAINED: dict[str, Any] = {"db_constraint": False, "db_index": False, "related_name": "+"}
# Each is blank on most rows and has few values, so its index costs little.
INDEXED_ENRICHMENT_FIELDS = ("tag", "suburb", "state", "country", "abn")
# An index of its own for each would slow every import. They share the category's, which is small enough to read whole.
FEW_VALUED_FIELDS = ("predicted", "model_version_id", "currency", "recurrence", "channel", "kind")
LOW_CONFIDENCE = 0.5


class Wording(models.Model):
    """A description made `plain`, with its digits masked. Search indexes these, as there are far fewer than rows."""

    id = models.BigIntegerField(primary_key=True, help_text="A hash of the text.")
    text = models.TextField()

    def __str__(self) -> str:
        return self.text


class Counterparty(models.Model):
    """Whoever is on the other side of a transaction. One is shared by all the customers who deal with them."""

    key = models.CharField(max_length=100, unique=True, help_text="The name as enrichment finds it.")
    name = models.CharField(max_length=100)
    renamed_at = models.DateTimeField(null=True, editable=False, db_index=True)
    merged_into = models.ForeignKey("self", null=True, blank=True, on_delete=models.SET_NULL, related_name="aliases")

    class Meta:
        verbose_name_plural = "counterparties"

    def __str__(self) -> str:
        return self.name


class TransactionQuerySet(models.QuerySet["Transaction"]):
    def ready(self) -> Self:
        """Without the rows of imports that are under way."""
        return self.exclude(statement__in=Statement.objects.unready())

    def visible_to(self, user: User) -> Self:
        return self.ready().filter(of_visible_customers(user))

    def in_order(self) -> Self:
        """Chronological order. The `order` annotation sorts the rows within one day."""
        return self.annotate(order=Coalesce("place", "id", output_field=models.FloatField())).order_by("date", "order")

    def reviewed(self) -> Self:
        return self.filter(source=Transaction.Source.PERSON)

    def teaching(self) -> Self:
        """The reviewed rows that a model may learn from."""
        return self.reviewed().filter(label__action__teaches=True)

    def unreviewed(self) -> Self:
        return self.exclude(source=Transaction.Source.PERSON)

    def pending(self) -> Self:
        """The rows that are waiting for review."""
        return self.filter(source=Transaction.Source.MODEL, auto_accepted=False)


class Transaction(models.Model):
    class Source(models.TextChoices):
        MODEL = "model"
        RULE = "rule"
        PERSON = "person"

    # What the bank wrote.
    customer = models.ForeignKey(  # The account's foreign key enforces this one.
        Customer, on_delete=models.CASCADE, db_constraint=False, db_index=False, related_name="transactions"
    )
    account = models.ForeignKey(Account, on_delete=models.CASCADE, related_name="transactions")
    statement = models.ForeignKey(Statement, on_delete=models.CASCADE, related_name="transactions")
    line = models.PositiveIntegerField()
    date = models.DateField()
    amount = models.BigIntegerField(help_text="In cents, with money in positive.")
    currency = models.CharField(max_length=3)
    description = models.TextField(blank=True)
    balance = models.BigIntegerField(null=True)
    external_id = models.TextField(blank=True, help_text="The sender's stable id for the row.")
    bank_id = models.TextField(null=True, help_text="The bank's id for it, which may not last.")  # noqa: DJ001
    other_date = models.DateField(null=True, help_text="Its day of purchase or of posting, whichever `date` is not.")
    place = models.FloatField(null=True, help_text="Stands for its id in the order of its day, if it arrived late.")

    # Search keys.
    wording = models.ForeignKey(Wording, on_delete=models.DO_NOTHING, db_constraint=False, related_name="transactions")
    numbers = models.TextField(blank=True, help_text="Those in its description.")
    rough_amount = models.BigIntegerField(help_text="Its amount to two significant figures.")

    # What enrichment found.
    counterparty = models.ForeignKey(Counterparty, null=True, on_delete=models.DO_NOTHING, **UNCONSTRAINED)
    kind = models.CharField("counterparty kind", max_length=20, blank=True, choices=vocabulary.Kind.choices)
    channel = models.CharField(max_length=20, blank=True, choices=vocabulary.Channel.choices)
    tag = models.CharField("nature", max_length=20, blank=True, choices=vocabulary.Tag.choices)
    recurrence = models.CharField(max_length=20, blank=True, choices=vocabulary.Recurrence.choices)
    reference = models.TextField(blank=True)
    suburb = models.TextField(blank=True)
    state = models.TextField(blank=True)
    country = models.TextField(blank=True)
    abn = models.TextField("ABN", blank=True)

    # The model's prediction, which is not updated once a person has labelled the row.
    predicted = models.ForeignKey(Category, on_delete=models.DO_NOTHING, **UNCONSTRAINED)
    confidence = models.FloatField()
    runner_up = models.ForeignKey(Category, null=True, on_delete=models.DO_NOTHING, **UNCONSTRAINED)
    runner_up_confidence = models.FloatField(default=0)
    probabilities = models.JSONField(default=dict, help_text="Of the likeliest few categories, by code.")
    unfamiliar = models.BooleanField(default=False)
    model_version_id = models.IntegerField()

    # The category in force, and what set it.
    category = models.ForeignKey(Category, on_delete=models.DO_NOTHING, **UNCONSTRAINED)
    source = models.CharField(max_length=6, choices=Source, default=Source.MODEL)
    auto_accepted = models.BooleanField(default=False)
    rule_id = models.IntegerField(null=True)
    label = models.ForeignKey("Label", null=True, on_delete=models.DO_NOTHING, **UNCONSTRAINED)
    revision = models.PositiveIntegerField(default=0, help_text="Counts people's changes, to notice a conflict.")

    objects = TransactionQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["customer", "date"], name="transaction_customer_date"),
            # A covering index for the totals on a counterparty's page, since a common one has very many rows.
            models.Index(
                fields=["counterparty", "customer", "date", "currency", "amount"], name="transaction_counterparty"
            ),
            models.Index(fields=["category", *FEW_VALUED_FIELDS], name="transaction_answer"),
            models.Index(
                fields=["confidence"], condition=models.Q(confidence__lt=LOW_CONFIDENCE), name="transaction_unsure"
            ),
            models.Index(fields=["rough_amount"], name="transaction_rough_amount"),
            models.Index(fields=["date", "id"], name="transaction_date"),
            models.Index(fields=["customer"], condition=models.Q(source="person"), name="transaction_reviewed"),
            models.Index(
                fields=["counterparty"], condition=models.Q(source="person"), name="transaction_reviewed_party"
            ),
            models.Index(fields=["rule_id"], condition=models.Q(rule_id__isnull=False), name="transaction_ruled"),
            models.Index(fields=["auto_accepted"], condition=models.Q(auto_accepted=True), name="transaction_accepted"),
            models.Index(fields=["unfamiliar"], condition=models.Q(unfamiliar=True), name="transaction_unfamiliar"),
            *(
                models.Index(Lower(name), condition=~models.Q(**{name: ""}), name=f"transaction_{name}")
                for name in INDEXED_ENRICHMENT_FIELDS
            ),
        ]

    def __str__(self) -> str:
        return self.description

    def get_absolute_url(self) -> str:
        return reverse("ledger:transaction", args=[self.pk])
