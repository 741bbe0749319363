from django.contrib.auth.models import User
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone

from lending.cases.models.cases import Case
from transactions.ledger.models import Customer, Transaction
from transactions.ledger.models.dependents import deleted_with_transaction


@deleted_with_transaction("debit", "credit", is_peoples_work=True)
class TransferRuling(models.Model):
    """An analyst's ruling on whether two rows are one transfer. It applies to all of the customer's cases."""

    customer = models.ForeignKey(Customer, on_delete=models.CASCADE, related_name="transfer_rulings")
    debit = models.ForeignKey(Transaction, on_delete=models.CASCADE, db_constraint=False, related_name="+")
    credit = models.ForeignKey(Transaction, on_delete=models.CASCADE, db_constraint=False, related_name="+")
    is_transfer = models.BooleanField()
    by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["debit", "credit"], name="one_ruling")]

    def __str__(self) -> str:
        return f"{self.debit_id} and {self.credit_id}"


class ProtectedAttribute(models.Model):
    """Kept only to measure fairness. No case page shows one, and nothing that scores a case reads one."""

    class Name(models.TextChoices):
        SEX = "sex"
        AGE = "age"
        ETHNICITY = "ethnicity"
        INDIGENOUS_STATUS = "indigenous_status", "Indigenous status"
        DISABILITY = "disability"
        MARITAL_STATUS = "marital_status", "Marital status"
        RELIGION = "religion"

    customer = models.ForeignKey(Customer, on_delete=models.CASCADE, related_name="protected_attributes")
    name = models.CharField(max_length=20, choices=Name)
    value = models.CharField(max_length=60)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["customer", "name"], name="one_attribute")]

    def __str__(self) -> str:
        return self.name


class RecordedEdit(models.Model):
    """What a row held before a person changed it, so that a case can be calculated without that person's changes."""

    class Kind(models.TextChoices):
        ADDED = "added"
        CHANGED = "changed"
        DELETED = "deleted"

    customer = models.ForeignKey(
        Customer, null=True, on_delete=models.CASCADE, related_name="+", help_text="Null if it bears on all of them."
    )
    case = models.ForeignKey(
        Case, null=True, on_delete=models.CASCADE, related_name="+", help_text="Where it bears on one case alone."
    )
    kind = models.CharField(max_length=8, choices=Kind)
    table = models.CharField(max_length=100, help_text="A model's label, such as ledger.Account.")
    row = models.BigIntegerField(null=True, help_text="Its id.")
    before = models.JSONField(default=dict, encoder=DjangoJSONEncoder, help_text="The former values, by column.")
    by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.table} {self.row} {self.kind}"
