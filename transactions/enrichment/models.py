import uuid
from datetime import datetime, time
from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.jobs.models import Job
from ml.enrichment.vocabulary import Kind
from transactions.ledger.models import Customer
from transactions.ledger.models.customers import of_visible_customers


class ListEntry(models.Model):
    """One spelling of a known counterparty. Those that nobody has changed follow the defaults of each release."""

    name = models.CharField(max_length=100, help_text="As statements write it. Case and punctuation do not matter.")
    folded_name = models.CharField(max_length=200, unique=True, editable=False)
    kind = models.CharField(max_length=20, choices=Kind.choices)
    same_as = models.CharField(
        "another spelling of", max_length=100, blank=True, help_text="The counterparty's main name, if this is not it."
    )
    ordinary = models.BooleanField(
        "ordinary word",
        default=False,
        help_text="For a name such as “Shift”, which should not be recognised inside “Night Shift Catering”.",
    )
    is_active = models.BooleanField("in use", default=True)
    changed_at = models.DateTimeField(null=True, editable=False, db_index=True)

    class Meta:
        verbose_name_plural = "list entries"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("enrichment:entry", args=[self.pk])


def register_path(register: "Register", filename: str) -> str:
    return f"registers/{uuid.uuid4().hex}"


class Register(models.Model):
    """An imported public register. Once fully imported, it replaces any earlier one of the same name."""

    class Layout(models.TextChoices):
        TABLE = "table", "A table of names and licence numbers"
        ABR = "abr", "The ABN bulk extract"

    class Status(models.TextChoices):
        IMPORTING = "importing"
        READY = "ready"
        REMOVING = "removing"

    name = models.CharField(max_length=100, help_text="Use an existing register's name to replace it.")
    layout = models.CharField(max_length=10, choices=Layout, default=Layout.TABLE)
    kind = models.CharField(
        "kind of those listed",
        max_length=20,
        blank=True,
        choices=Kind.choices,
        help_text="Bookmaker for ACMA's providers, Supplier for a trade's licensees, and none for the ABN extract.",
    )
    file = models.FileField(upload_to=register_path)
    status = models.CharField(max_length=10, choices=Status, default=Status.IMPORTING)
    size = models.PositiveIntegerField("names", default=0)
    job = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+")
    imported_at = models.DateTimeField(default=timezone.now)
    published_on = models.DateField(
        null=True, blank=True, help_text="Leave it empty for today. The ABN bulk extract states its own date."
    )

    def __str__(self) -> str:
        return self.name

    @property
    def as_at(self) -> datetime:
        """When its data was current: at the start of the day of publication, so that it overrules no later answer."""
        if self.published_on is None:
            return self.imported_at
        return min(timezone.make_aware(datetime.combine(self.published_on, time.min)), self.imported_at)


class RegisterEntry(models.Model):
    register = models.ForeignKey(Register, on_delete=models.DO_NOTHING, db_constraint=False, related_name="entries")
    key = models.CharField(max_length=100, help_text="The name as enrichment would find it.")
    name = models.TextField()
    abn = models.CharField("ABN", max_length=11, blank=True)
    licence = models.TextField(blank=True)
    detail = models.TextField(blank=True)
    is_current = models.BooleanField(default=True)

    class Meta:
        verbose_name_plural = "register entries"
        indexes = [models.Index(fields=["key"], name="register_key"), models.Index(fields=["abn"], name="register_abn")]

    def __str__(self) -> str:
        return self.name


class Source(models.TextChoices):
    ABR = "abr", "ABN Lookup"
    PLACES = "places", "Google Places"
    REGISTER = "register", "Imported register"
    CREDITORWATCH = "creditorwatch", "CreditorWatch"
    ILLION = "illion", "illion"
    VEVO = "vevo", "VEVO"
    OTHER = "other", "Another source"


WEB_SOURCES = (Source.ABR, Source.PLACES)
RECORDED_SOURCES = (Source.CREDITORWATCH, Source.ILLION, Source.VEVO, Source.OTHER)


class ServiceKey(models.Model):
    """The API key of a web service. A service with no key is never called."""

    source = models.CharField(max_length=20, primary_key=True, choices=Source)
    key = models.TextField(help_text="Encrypted.")
    set_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.get_source_display()


class CheckQuerySet(models.QuerySet["Check"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(of_visible_customers(user))

    def answered(self) -> Self:
        return self.exclude(outcome=Check.Outcome.UNAVAILABLE)


class Check(models.Model):
    """The result of checking a customer against one source at one time. It is never changed."""

    class Outcome(models.TextChoices):
        CLEAR = "clear"
        FOUND = "found", "Possible match"
        CONCERN = "concern"
        CANCELLED = "cancelled", "ABN cancelled"
        NOT_FOUND = "not_found", "Not found"
        UNAVAILABLE = "unavailable"

    customer = models.ForeignKey(Customer, on_delete=models.CASCADE, related_name="checks")
    source = models.CharField(max_length=20, choices=Source)
    register_name = models.CharField(max_length=100, blank=True)
    query = models.CharField(max_length=500, blank=True, help_text="What was looked up.")
    outcome = models.CharField(max_length=20, choices=Outcome)
    summary = models.TextField(max_length=2000)
    answer = models.JSONField(default=dict)
    abn = models.CharField(max_length=11, blank=True, help_text="The ABN whose status the answer gives, if any.")
    customer_abn = models.CharField(max_length=14, blank=True, help_text="The customer's ABN at the time.")
    as_at = models.DateTimeField(default=timezone.now, help_text="When the source's data was current.")
    document_name = models.CharField(max_length=255, blank=True)
    checked_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    checked_at = models.DateTimeField(default=timezone.now)

    objects = CheckQuerySet.as_manager()
    is_cached = False  # Whether this was returned in place of a new answer.

    def __str__(self) -> str:
        return self.register_name or self.get_source_display()

    @property
    def is_of_former_abn(self) -> bool:
        return self.customer_abn not in ("", self.customer.abn)

    @property
    def verdict(self) -> str:
        """The outcome, as far as it says anything of the customer as they are now."""
        return "Former ABN" if self.is_of_former_abn else self.get_outcome_display()

    @property
    def tone(self) -> str:
        if self.is_of_former_abn:
            return "plain"
        return {"clear": "good", "found": "info", "concern": "warn", "cancelled": "bad"}.get(self.outcome, "plain")


class CheckDocument(models.Model):
    """A check's attachment. It is stored in the database, so that it is erased and backed up with its customer."""

    of_check = models.OneToOneField(Check, primary_key=True, on_delete=models.CASCADE, related_name="document")
    content = models.BinaryField()

    def __str__(self) -> str:
        return self.of_check.document_name
