import uuid

from django.db import models

from core.jobs.models import Job
from transactions.ledger.models import Account, Statement


def part_path(part: "Part", filename: str) -> str:
    return f"parts/{part.statement_id}/{uuid.uuid4().hex}"


class Part(models.Model):
    """A share of a statement that is being imported, holding whole customers. Each is one job for a worker."""

    statement = models.ForeignKey(Statement, on_delete=models.CASCADE, related_name="parts")
    file = models.FileField(upload_to=part_path)
    accounts = models.JSONField(help_text="The file's customer, account and currency, and the account that they mean.")
    job = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+")
    is_done = models.BooleanField(default=False)
    holds = models.JSONField(default=list)
    replaces = models.JSONField(default=list, help_text="Stored rows that a person chose to give up for the file's.")

    def __str__(self) -> str:
        return f"Part of {self.statement}"

    @property
    def account_ids(self) -> list[int]:
        return [account for *_, account in self.accounts]


class DisplacedRow(models.Model):
    """A statement's row that is not in the ledger, because a person chose to keep a conflicting statement's rows."""

    statement = models.ForeignKey(Statement, on_delete=models.CASCADE, related_name="set_aside")
    winner = models.ForeignKey(
        Statement, null=True, on_delete=models.SET_NULL, related_name="displaced", help_text="Null once it is due back."
    )
    was_stored = models.BooleanField(help_text="It was replaced, and not left out from the start.")
    account = models.ForeignKey(Account, on_delete=models.CASCADE, related_name="+")
    line = models.PositiveIntegerField()
    date = models.DateField()
    amount = models.BigIntegerField()
    currency = models.CharField(max_length=3)
    description = models.TextField(blank=True)
    balance = models.BigIntegerField(null=True)
    external_id = models.TextField(blank=True)
    place = models.FloatField(null=True)

    class Meta:
        db_table = "statements_setaside"

    def __str__(self) -> str:
        return f"Line {self.line}"


class RememberedLayout(models.Model):
    """The column mapping that a person confirmed for tables with one layout signature."""

    signature = models.CharField(max_length=200, unique=True)
    mapping = models.JSONField()

    def __str__(self) -> str:
        return self.signature
