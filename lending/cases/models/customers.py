from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from transactions.ledger.models import Customer, Transaction
from transactions.ledger.models.dependents import deleted_with_transaction


@deleted_with_transaction("debit", "credit")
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
