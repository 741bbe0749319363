import secrets
from typing import Self, TypeVar

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.access.roles import Can
from lending.cases.models import Case
from transactions.imports.models import Pack
from transactions.ledger.models.customers import of_visible_customers

Row = TypeVar("Row", bound=models.Model)


class OfCaseQuerySet(models.QuerySet[Row]):
    """Rows that are visible to whoever may see their `case`."""

    def visible_to(self, user: User) -> Self:
        return (
            self.filter(of_visible_customers(user, "case__customer")) if user.has_perm(Can.VIEW_CASES) else self.none()
        )


class Contact(models.Model):
    class Role(models.TextChoices):
        APPLICANT = "applicant"
        BROKER = "broker"

    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="contacts")
    role = models.CharField(max_length=10, choices=Role)
    name = models.CharField(max_length=200, blank=True)
    email = models.EmailField(blank=True, db_index=True)
    phone = models.CharField(max_length=30, blank=True)
    phone_key = models.CharField(max_length=9, blank=True, db_index=True, editable=False)

    objects = OfCaseQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name or self.email or self.phone


class ReceiptQuerySet(models.QuerySet["ApplicationReceipt"]):
    def visible_to(self, user: User) -> Self:
        receipts = self.filter(of_visible_customers(user, "case__customer"))
        return receipts if user.has_perm(Can.VIEW_CASES) else receipts.filter(by=user)


def receipt_number() -> str:
    """Random, so that it tells nothing of how many others there are."""
    return secrets.token_hex(8).upper()


class ApplicationReceipt(models.Model):
    """One person's sending of an application. It holds what they gave, and is all that a bookkeeper sees of a case."""

    number = models.CharField(max_length=16, default=receipt_number, unique=True)
    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="receipts")
    application_id = models.CharField("reference", max_length=100, blank=True, db_index=True)
    amount = models.BigIntegerField()
    digest = models.CharField(max_length=64, db_index=True, help_text="Of the name, the amount and the files.")
    stated = models.JSONField(default=dict, help_text="The terms, details and contacts that were given.")
    pack = models.ForeignKey(Pack, null=True, on_delete=models.SET_NULL, related_name="+")
    files = models.PositiveIntegerField()
    by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    objects = ReceiptQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Receipt {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("intake:receipt", args=[self.number])
