import hashlib
import json
from datetime import date, timedelta
from typing import Any, Self

from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from lending.cases.models import Case, Decision, Document

DAY_LIMITS = [MinValueValidator(1), MaxValueValidator(365)]
DEFAULT_OPENING = "Dear {customer},\n\n{lender} is pleased to offer you a loan of {amount}, on the terms below."
DEFAULT_CLOSING = (
    "To accept, sign this letter and return it to us by {expiry}, quoting {reference}. After that day the offer "
    "lapses.\n\nWe pay the loan out once you have accepted and every condition is met. Until then we may withdraw "
    "the offer if we learn something that would have changed our decision.\n\nYours sincerely,\n{lender}"
)


class OfferTemplateQuerySet(models.QuerySet["OfferTemplate"]):
    def visible_to(self, user: User) -> Self:
        return self

    def in_force(self) -> "OfferTemplate":
        """The latest, or the unsaved default where no admin has written one."""
        return self.order_by("pk").last() or OfferTemplate()


class OfferTemplate(models.Model):
    """The lender's wording and time limits for offers. An edit adds a version."""

    opening = models.TextField("before the terms", max_length=20_000, default=DEFAULT_OPENING)
    closing = models.TextField("after the conditions", max_length=20_000, default=DEFAULT_CLOSING)
    days_to_accept = models.PositiveSmallIntegerField(default=14, validators=DAY_LIMITS)
    days_to_settle = models.PositiveSmallIntegerField(
        default=90, validators=DAY_LIMITS, help_text="From the decision. After that, the case must be decided again."
    )
    created_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = OfferTemplateQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Offer template {self.pk}" if self.pk else "The default offer template"


def last_day_to_settle(decision: Decision) -> date:
    """An admin's later edit may give an approval more time, but takes none away."""
    templates = OfferTemplate.objects.all()
    days = max(some.in_force().days_to_settle for some in (templates, templates.filter(created_at__lte=decision.at)))
    return timezone.localdate(decision.at) + timedelta(days=days)


class LoanOfferQuerySet(models.QuerySet["LoanOffer"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(case__in=Case.objects.visible_to(user))

    def live(self) -> Self:
        return self.filter(status__in=LoanOffer.LIVE)


class LoanOffer(models.Model):
    """An approval as it was put to the applicant. Its letter never changes, so a reissue is a new offer."""

    class Status(models.TextChoices):
        OFFERED = "offered"
        ACCEPTED = "accepted"
        SETTLED = "settled"
        LAPSED = "lapsed"
        REPLACED = "replaced"

    LIVE = (Status.OFFERED, Status.ACCEPTED)

    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="offers")
    decision = models.ForeignKey(Decision, on_delete=models.CASCADE, related_name="offers")
    status = models.CharField(max_length=10, choices=Status, default=Status.OFFERED, db_index=True)
    amount = models.BigIntegerField()
    letter = models.JSONField()
    checksum = models.CharField(max_length=64, help_text="Of the letter. The audit trail has it too.")
    expires_on = models.DateField("last day to accept")
    is_reminded = models.BooleanField(default=False, help_text="Whether people were told that it is about to lapse.")
    issued_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    issued_at = models.DateTimeField(default=timezone.now)

    accepted_on = models.DateField(null=True)
    signatory = models.CharField(max_length=200, blank=True, help_text="Who accepted for the applicant.")
    signed_copy = models.ForeignKey(Document, null=True, on_delete=models.SET_NULL, related_name="+")
    acceptance_by = models.ForeignKey(
        User, null=True, on_delete=models.PROTECT, related_name="+", help_text="Who recorded the acceptance."
    )

    settled_on = models.DateField(null=True)
    first_repayment_on = models.DateField(null=True)
    lapse_reason = models.TextField(blank=True)
    ended_by = models.ForeignKey(
        User, null=True, on_delete=models.PROTECT, related_name="+", help_text="Who settled, ended or replaced it."
    )
    ended_at = models.DateTimeField(null=True)

    objects = LoanOfferQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["case"], condition=~models.Q(status__in=["lapsed", "replaced"]), name="one_offer_a_case"
            )
        ]

    def __str__(self) -> str:
        return f"Offer {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("offers:letter", args=[self.pk])

    @property
    def is_live(self) -> bool:
        return self.status in self.LIVE

    @property
    def last_day(self) -> date:
        """For its next step: to be accepted, or else to be settled."""
        return self.expires_on if self.status == self.Status.OFFERED else last_day_to_settle(self.decision)

    @property
    def next_status(self) -> str:
        return self.Status.ACCEPTED if self.status == self.Status.OFFERED else self.Status.SETTLED

    @property
    def has_expired(self) -> bool:
        return self.is_live and self.last_day < timezone.localdate()

    @property
    def awaits_acceptance(self) -> bool:
        """It is open, or it lapsed only because no acceptance had been recorded, and nothing has taken its place."""
        if self.status != self.Status.LAPSED:
            return self.status == self.Status.OFFERED
        is_latest = self.case.decision_id == self.decision_id and not self.case.offers.filter(pk__gt=self.pk).exists()
        return is_latest and self.ended_by_id is None and self.accepted_on is None

    def is_intact(self) -> bool:
        return self.checksum == checksum_of(self.letter)


def checksum_of(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


class ConditionQuerySet(models.QuerySet["Condition"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(offer__case__in=Case.objects.visible_to(user))

    def open(self) -> Self:
        return self.filter(status=Condition.Status.OPEN)


class Condition(models.Model):
    """Something that must be so before an offer is settled."""

    class Status(models.TextChoices):
        OPEN = "open"
        MET = "met"
        WAIVED = "waived"

    offer = models.ForeignKey(LoanOffer, on_delete=models.CASCADE, related_name="conditions")
    text = models.TextField()
    status = models.CharField(max_length=6, choices=Status, default=Status.OPEN)
    evidence = models.TextField(blank=True, help_text="What was seen, or why the condition was waived.")
    document = models.ForeignKey(Document, null=True, on_delete=models.SET_NULL, related_name="+")
    by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(null=True)

    objects = ConditionQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.text
