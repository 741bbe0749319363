from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from lending.cases.models import Case, Document
from lending.intake.models.applications import Contact, OfCaseQuerySet
from transactions.imports.models import Pack
from transactions.ledger.models import Account

# An approved case may still lack the evidence for a condition, or the borrower's latest statements.
OPEN_TO_APPLICANT = (*Case.OPEN, Case.Status.APPROVED)


class LinkQuerySet(OfCaseQuerySet["ApplicantLink"]):
    def working(self) -> Self:
        return self.filter(revoked_at=None, expires_at__gt=timezone.now(), case__status__in=OPEN_TO_APPLICANT)


class ApplicantLink(models.Model):
    """An address at which a case's applicant or broker can send files and answers, with no login."""

    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="links")
    token_hash = models.CharField(max_length=64, blank=True, db_index=True, help_text="Empty until it is mailed.")
    contact = models.ForeignKey(
        Contact, null=True, on_delete=models.SET_NULL, related_name="links", help_text="Null if a person copied it."
    )
    is_reminder = models.BooleanField(default=False)
    by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    mailed_at = models.DateTimeField(null=True)
    opened_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)

    objects = LinkQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Link {self.pk}"


class ApplicantUpload(models.Model):
    """What came through a link at one time. It is counted against the case's allowance before it is stored."""

    link = models.ForeignKey(ApplicantLink, on_delete=models.CASCADE, related_name="uploads")
    pack = models.ForeignKey(Pack, null=True, on_delete=models.SET_NULL, related_name="+")
    files = models.PositiveIntegerField()
    size = models.BigIntegerField()
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.files} files"


class AccessCode(models.Model):
    """A one-time code that opens a case's questions to one browser."""

    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="access_codes")
    code_hash = models.CharField(max_length=64, blank=True, help_text="Empty until its mail is written.")
    contact = models.ForeignKey(
        Contact, null=True, on_delete=models.CASCADE, related_name="+", help_text="Null if it is read out."
    )
    tries = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    used_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Code {self.pk}"


class Question(models.Model):
    """Something that an analyst has asked the applicant. The answer is a claim until an analyst accepts it."""

    class Kind(models.TextChoices):
        PAYER = "payer", "Who a payer or payee is"
        PAYMENT = "payment", "Who made one payment"
        ACCOUNT = "account", "Whether an account is private"
        OTHER = "other", "A question"
        DOCUMENT = "document", "A document to send"

    class Status(models.TextChoices):
        OPEN = "open", "Asked"
        ANSWERED = "answered"
        ACCEPTED = "accepted"
        REJECTED = "rejected"
        WITHDRAWN = "withdrawn"

    UNSETTLED = (Status.OPEN, Status.ANSWERED)

    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="questions")
    kind = models.CharField(max_length=10, choices=Kind)
    key = models.CharField(max_length=64, help_text="A digest of what it is about.")
    text = models.TextField()
    wording = models.TextField(blank=True, help_text="How the statement describes the payment.")
    payer = models.TextField(blank=True)
    money_in = models.BooleanField(null=True)
    row = models.BigIntegerField(null=True, help_text="The id of the payment, or of one of the payer's.")
    account = models.ForeignKey(Account, null=True, on_delete=models.SET_NULL, related_name="+")
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    asked_by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    asked_at = models.DateTimeField(default=timezone.now)

    choice = models.CharField(max_length=30, blank=True)
    answer = models.TextField(blank=True)
    proof = models.ManyToManyField(Document, related_name="+")
    answered_at = models.DateTimeField(null=True)

    settled_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    reason = models.TextField(blank=True)

    objects = OfCaseQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["case", "key"], condition=models.Q(status__in=["open", "answered"]), name="asked_once"
            )
        ]

    def __str__(self) -> str:
        return self.text
