import uuid
from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.db.models.fields.files import FieldFile
from django.urls import reverse
from django.utils import timezone

from core.access.roles import Can
from core.jobs.models import Job
from transactions.ledger.models.customers import Account, Customer, of_visible_customers
from transactions.ledger.models.dependents import deleted_with_transaction


def upload_path(statement: "Statement", filename: str) -> str:
    """A random name, because the original often contains the customer's name."""
    return f"statements/{uuid.uuid4().hex}"


class StatementQuerySet(models.QuerySet["Statement"]):
    def visible_to(self, user: User) -> Self:
        """A statement with no `customer` may cover several, so a bookkeeper sees it only if they uploaded it."""
        if user.has_perm(Can.VIEW_ALL):
            return self
        return self.filter(of_visible_customers(user) | models.Q(customer=None, uploaded_by=user))

    def ready(self) -> Self:
        return self.filter(status=Statement.Status.READY)

    def stopped(self) -> Self:
        """Statements whose import is waiting for a person's answer."""
        return self.filter(status__in=[Statement.Status.WAITING, Statement.Status.HELD])

    def unready(self) -> Self:
        return self.filter(status__in=set(Statement.Status) - {Statement.Status.READY})


class Statement(models.Model):
    """One uploaded file. Its rows are visible once it is ready."""

    class Status(models.TextChoices):
        WAITING = "waiting", "Needs your answer"
        IMPORTING = "importing"
        HELD = "held"
        READY = "ready"
        REMOVING = "removing"

    file = models.FileField(upload_to=upload_path)
    unlocked = models.FileField(upload_to=upload_path, blank=True, help_text="A locked PDF's copy with no password.")
    filename = models.CharField(max_length=255)
    sha256 = models.CharField("SHA-256", max_length=64, db_index=True)
    size = models.BigIntegerField()
    customer = models.ForeignKey(Customer, null=True, on_delete=models.CASCADE, related_name="statements")
    account = models.ForeignKey(
        Account, null=True, on_delete=models.SET_NULL, related_name="+", help_text="For rows that name no account."
    )
    options = models.JSONField(default=dict, help_text="A person's answers: date order, columns, which rows to keep.")
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING, db_index=True)
    format = models.CharField(max_length=20, blank=True)
    added = models.PositiveIntegerField(default=0)
    already_there = models.PositiveIntegerField(default=0)
    skipped = models.JSONField(default=list)
    warnings = models.JSONField(default=list)
    holds = models.JSONField(default=list, help_text="How it disagrees with what is stored.")
    edited = models.BooleanField(default=False, help_text="A PDF that shows signs of editing.")
    holders = models.TextField(blank=True, help_text="Whose it says it is, with one name on each line.")
    address = models.CharField(max_length=300, blank=True, db_index=True, help_text="The holder's, as it is printed.")
    job = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+")
    uploaded_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    uploaded_at = models.DateTimeField(default=timezone.now)

    objects = StatementQuerySet.as_manager()

    def __str__(self) -> str:
        return self.filename

    def get_absolute_url(self) -> str:
        return reverse("statements:detail", args=[self.pk])

    @property
    def readable_file(self) -> FieldFile:
        return self.unlocked or self.file

    @property
    def holder_names(self) -> list[str]:
        return self.holders.splitlines()

    def delete_files(self) -> None:
        self.file.delete(save=False)
        self.unlocked.delete(save=False)


class CoverageQuerySet(models.QuerySet["Coverage"]):
    def ready(self) -> Self:
        return self.filter(statement__status=Statement.Status.READY)


class Coverage(models.Model):
    """The period of one account that one statement covers, and whether its balances reconcile."""

    statement = models.ForeignKey(Statement, on_delete=models.CASCADE, related_name="coverages")
    account = models.ForeignKey(Account, on_delete=models.CASCADE, related_name="coverages")
    start = models.DateField(null=True)
    end = models.DateField(null=True)
    opening = models.BigIntegerField(null=True)
    closing = models.BigIntegerField(null=True)
    reconciled = models.BooleanField(null=True, help_text="Null where the file has no balances.")
    breaks = models.JSONField(default=list, help_text="The line, expected and found balance of each break.")
    added = models.PositiveIntegerField(default=0)
    already_there = models.PositiveIntegerField(default=0)
    account_revision = models.PositiveIntegerField(default=0, help_text="The one that its rows were compared with.")

    objects = CoverageQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["statement", "account"], name="one_coverage")]

    def __str__(self) -> str:
        return f"{self.start} to {self.end}"


@deleted_with_transaction("transaction")
class DuplicateRow(models.Model):
    """Records that a later statement also contains a transaction, so that undoing the first statement keeps it."""

    statement = models.ForeignKey(Statement, on_delete=models.CASCADE, related_name="sightings")
    transaction = models.ForeignKey("Transaction", on_delete=models.CASCADE, db_constraint=False, related_name="+")
    line = models.PositiveIntegerField()

    class Meta:
        db_table = "ledger_sighting"

    def __str__(self) -> str:
        return f"Line {self.line}"
