from typing import Self

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import models
from django.urls import reverse
from django.utils import timezone
from stdnum.au import abn

from core.access.roles import Can
from core.text import name_key
from ml.enrichment.vocabulary import AccountType


def validate_abn(number: str) -> None:
    if not abn.is_valid(number):
        raise ValidationError("This is not a valid ABN. It has 11 digits, the first two of which check the rest.")


class CustomerQuerySet(models.QuerySet["Customer"]):
    def named(self, text: str) -> Self:
        """Customers whose legal or trading name contains `text`, or whose ABN is `text`."""
        named = models.Q(name__mentions=text) | models.Q(trading_name__mentions=text)
        return self.filter(named | models.Q(abn=text.replace(" ", "")))

    def called(self, name: str, *, or_trading_as: bool = False) -> Self:
        """Customers whose whole name is `name`, but for letter case, accents, spacing, full stops and commas."""
        if not (key := name_key(name)):
            return self.none()
        ids = []
        for field in ("name", "trading_name") if or_trading_as else ("name",):
            near = self.filter(*(models.Q((f"{field}__mentions", word)) for word in key.split()))
            ids += [pk for pk, written in near.values_list("pk", field) if name_key(written) == key]
        return self.filter(pk__in=ids)

    def visible_to(self, user: User) -> Self:
        return self.filter(of_visible_customers(user, "pk"))


def of_visible_customers(user: User, field: str = "customer") -> models.Q:
    """The condition that `field` refers to a customer whom `user` may see. Every `visible_to` is built on it."""
    if user.has_perm(Can.VIEW_ALL):
        return models.Q()
    if user.has_perm(Can.VIEW_SAMPLES):
        return models.Q(**{f"{field}__in": Customer.objects.filter(is_sample=True).values("pk")})
    # A UNION, because an OR would scan every customer, and PostgreSQL would estimate that half are visible.
    assigned = Customer.assignees.through.objects.filter(user=user).values("customer")
    created = Customer.objects.filter(created_by=user).values("pk")
    return models.Q(**{f"{field}__in": created.union(assigned, all=True)})


class Customer(models.Model):
    class State(models.TextChoices):
        ACT = "ACT", "Australian Capital Territory"
        NSW = "NSW", "New South Wales"
        NT = "NT", "Northern Territory"
        QLD = "QLD", "Queensland"
        SA = "SA", "South Australia"
        TAS = "TAS", "Tasmania"
        VIC = "VIC", "Victoria"
        WA = "WA", "Western Australia"

    name = models.CharField("legal name", max_length=200, db_index=True)
    trading_name = models.CharField(max_length=200, blank=True)
    abn = models.CharField("ABN", max_length=14, blank=True, db_index=True, validators=[validate_abn])
    industry = models.CharField(max_length=100, blank=True)
    state = models.CharField(max_length=3, blank=True, choices=State)
    owners = models.TextField(blank=True, max_length=2000, help_text="One name on each line.")
    is_sample = models.BooleanField(default=False)
    assignees = models.ManyToManyField(User, blank=True, related_name="assigned_customers")
    created_by = models.ForeignKey(User, null=True, blank=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = CustomerQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("ledger:customer", args=[self.pk])

    @property
    def owner_names(self) -> list[str]:
        return [line.strip() for line in self.owners.splitlines() if line.strip()]


class AccountQuerySet(models.QuerySet["Account"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(of_visible_customers(user))


class Account(models.Model):
    customer = models.ForeignKey(Customer, on_delete=models.CASCADE, related_name="accounts")
    bank = models.CharField(max_length=100, blank=True)
    name = models.CharField(max_length=100, blank=True)
    number = models.CharField(max_length=100, blank=True)
    feed_id = models.CharField(max_length=100, blank=True, help_text="What a bank feed calls it.")
    type = models.CharField(max_length=10, blank=True, choices=AccountType.choices)
    currency = models.CharField(max_length=3)
    is_described = models.BooleanField(default=False, help_text="By a person, so it outlives its statements.")
    revision = models.PositiveIntegerField(default=0, help_text="Counts the imports that have changed its rows.")

    objects = AccountQuerySet.as_manager()

    def __str__(self) -> str:
        return " ".join(filter(None, [self.bank, self.name, self.number])) or "Main account"
