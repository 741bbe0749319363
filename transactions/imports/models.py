import uuid
from typing import Self

import msgspec
import polars as pl
from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.jobs.models import Job
from transactions.formats.source_document import SourceDocument
from transactions.ledger.models import Account, Coverage, Customer, Statement
from transactions.ledger.models.customers import of_visible_customers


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

    def rows(self) -> pl.DataFrame:
        with self.file.storage.open(str(self.file.name)) as file:
            return pl.read_parquet(file.read())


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
    bank_id = models.TextField(null=True)  # noqa: DJ001
    other_date = models.DateField(null=True)
    place = models.FloatField(null=True)
    work = models.JSONField(null=True, help_text="Its labels, notes and the like, as `kept_work` saves them.")

    class Meta:
        db_table = "statements_setaside"

    def __str__(self) -> str:
        return f"Line {self.line}"


class SavedReading(models.Model):
    """What was read from a statement's file with one set of answers. It is deleted once the statement is ready."""

    statement = models.ForeignKey(Statement, on_delete=models.CASCADE, related_name="saved_readings")
    choices = models.JSONField(help_text="The date order and column mapping that it was read with.")
    data = models.BinaryField()
    problem = models.TextField(blank=True, help_text="Why its columns must be mapped by hand, if they must.")
    is_whole = models.BooleanField(help_text="Otherwise it has only enough rows for a preview.")

    def __str__(self) -> str:
        return f"Reading of {self.statement}"


class RememberedLayout(models.Model):
    """The column mapping that a person confirmed for one account's tables with one layout signature."""

    account = models.ForeignKey(Account, on_delete=models.CASCADE, related_name="+")
    statement = models.ForeignKey(Statement, on_delete=models.CASCADE, related_name="remembered_layouts")
    signature = models.CharField(max_length=200)
    mapping = models.JSONField()

    class Meta:
        db_table = "statements_accountlayout"

    def __str__(self) -> str:
        return self.signature


class FilledDetail(models.Model):
    """A field of an account that has its value from a statement's file."""

    statement = models.ForeignKey(Statement, on_delete=models.CASCADE, related_name="filled_details")
    account = models.ForeignKey(Account, on_delete=models.CASCADE, related_name="+")
    field = models.CharField(max_length=20)
    value = models.CharField(max_length=100)
    previous = models.CharField(max_length=100, blank=True)

    def __str__(self) -> str:
        return self.field


class StatementPages(models.Model):
    """Where a PDF's or a picture's lines are on its pages, and its signs of forgery."""

    statement = models.OneToOneField(Statement, on_delete=models.CASCADE, related_name="pages")
    source = models.JSONField(help_text="A `SourceDocument`.")
    maker = models.CharField(
        max_length=64, blank=True, help_text="A digest of its producer and layout. Scans have none."
    )
    layout = models.CharField(max_length=16, blank=True, db_index=True, help_text="Its source's `fingerprint`.")

    def __str__(self) -> str:
        return f"Pages of {self.statement}"

    @property
    def document(self) -> SourceDocument:
        return msgspec.convert(self.source, SourceDocument, str_keys=True)


class SharedRun(models.Model):
    """A long run of consecutive rows that two customers' accounts both have."""

    coverage = models.ForeignKey(Coverage, on_delete=models.CASCADE, related_name="+")
    other_account = models.ForeignKey(Account, on_delete=models.CASCADE, related_name="+")
    other_statement = models.ForeignKey(Statement, on_delete=models.CASCADE, related_name="+")
    rows = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"{self.rows} rows"


class PackQuerySet(models.QuerySet["Pack"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(of_visible_customers(user))


class Pack(models.Model):
    """A zip or a mail that was uploaded. Each of its files is one of its `statements` or `kept_files`."""

    customer = models.ForeignKey(Customer, on_delete=models.CASCADE, related_name="packs")
    filename = models.CharField(max_length=255)
    sha256 = models.CharField("SHA-256", max_length=64)
    statements = models.ManyToManyField(Statement, related_name="packs")
    uploaded_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    uploaded_at = models.DateTimeField(default=timezone.now)

    objects = PackQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["customer", "sha256"], name="one_pack")]

    def __str__(self) -> str:
        return self.filename

    def get_absolute_url(self) -> str:
        return reverse("statements:pack", args=[self.pk])


def kept_path(kept: "KeptFile", filename: str) -> str:
    return f"statements/{uuid.uuid4().hex}"


class KeptFileQuerySet(models.QuerySet["KeptFile"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(of_visible_customers(user))


class KeptFile(models.Model):
    """A customer's file that is not imported: a letter or a mail's text, a locked PDF, or one that cannot be read."""

    class Kind(models.TextChoices):
        DOCUMENT = "document"
        LOCKED = "locked"
        UNREADABLE = "unreadable"

    customer = models.ForeignKey(Customer, on_delete=models.CASCADE, related_name="kept_files")
    pack = models.ForeignKey(Pack, null=True, on_delete=models.CASCADE, related_name="kept_files")
    file = models.FileField(upload_to=kept_path)
    filename = models.CharField(max_length=255)
    sha256 = models.CharField("SHA-256", max_length=64)
    size = models.BigIntegerField()
    kind = models.CharField(max_length=10, choices=Kind)
    reason = models.TextField()

    objects = KeptFileQuerySet.as_manager()

    def __str__(self) -> str:
        return self.filename

    def get_absolute_url(self) -> str:
        return reverse("statements:kept_file", args=[self.pk])
