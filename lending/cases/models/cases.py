import uuid
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Self

from django.conf import settings
from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.functions import Coalesce
from django.urls import reverse
from django.utils import timezone

from core.access.querysets import ViewAllQuerySet
from core.access.roles import Can
from lending.scoring.policy import Recommendation
from transactions.ledger.models import Account, Action, Customer
from transactions.ledger.models.customers import of_visible_customers

if TYPE_CHECKING:
    from lending.cases.models.decisions import Decision

RECOMMENDATIONS = [(choice.value, choice.capitalize()) for choice in Recommendation]
APPROVED_TERMS = ("amount", "term_months", "rate", "fees", "frequency")
TERM_LIMITS = [MinValueValidator(1), MaxValueValidator(360)]
RATE_LIMITS = [MinValueValidator(0), MaxValueValidator(200)]


class CaseQuerySet(models.QuerySet["Case"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(of_visible_customers(user)) if user.has_perm(Can.VIEW_CASES) else self.none()

    def open(self) -> Self:
        return self.filter(status__in=Case.OPEN)

    def with_approved_terms(self) -> Self:
        """Annotate each of `APPROVED_TERMS`, as in `approved_amount`. They are null unless an approval is in force.

        `amount_shown` is the amount that was approved, or else the amount that was asked for.
        """
        terms = {
            f"approved_{name}": models.Case(models.When(status=Case.Status.APPROVED, then=f"decision__{name}"))
            for name in APPROVED_TERMS
        }
        return self.annotate(**terms, amount_shown=Coalesce("approved_amount", "amount"))

    def in_currency(self, currency: str | None) -> Self:
        """All of them, for None."""
        stored_as = [code for code in (currency, "") if Case.currency_meant_by(code) == currency]
        return self.filter(currency__in=stored_as) if currency else self

    def with_outcome(self) -> Self:
        return self.exclude(outcome="")

    def changed_since(self, moment: datetime) -> Self:
        return self.filter(models.Q(changed_at__gte=moment) | models.Q(has_unstamped_change=True))


class Case(models.Model):
    """One customer's request for a loan."""

    class Status(models.TextChoices):
        NEW = "new"
        IN_REVIEW = "in_review", "In review"
        WAITING = "waiting", "Waiting on the applicant"
        READY = "ready"
        AWAITING = "awaiting", "Awaiting a second person"
        APPROVED = "approved"
        DECLINED = "declined"
        APPEALED = "appealed"
        WITHDRAWN = "withdrawn"

    class Outcome(models.TextChoices):
        REPAID = "repaid"
        DEFAULTED = "defaulted"

    class OfferStatus(models.TextChoices):
        OFFERED = "offered"
        ACCEPTED = "accepted"
        LAPSED = "lapsed"
        SETTLED = "settled"

    WORKABLE = (Status.NEW, Status.IN_REVIEW, Status.WAITING, Status.READY, Status.APPEALED)
    OPEN = (*WORKABLE, Status.AWAITING)
    PAID_OUT = ("", OfferStatus.SETTLED)  # An approval with no offer is taken to have been paid out.

    customer = models.ForeignKey(Customer, on_delete=models.CASCADE, related_name="cases")
    application_id = models.CharField("reference", max_length=100, blank=True, help_text="Your own, if you have one.")
    broker = models.CharField(max_length=200, blank=True, help_text="The firm that sent the application.")
    applied_on = models.DateField(default=timezone.localdate)
    amount = models.BigIntegerField(null=True, blank=True, help_text="In cents.")
    term_months = models.PositiveSmallIntegerField("term in months", validators=TERM_LIMITS)
    rate = models.DecimalField("rate, % a year", max_digits=6, decimal_places=3, validators=RATE_LIMITS)
    product = models.CharField(max_length=60, blank=True, help_text="It sets the rate, the fees and the frequency.")
    purpose = models.CharField(max_length=300, blank=True)
    period_start = models.DateField("use statements from", null=True, blank=True)
    period_end = models.DateField("use statements up to", null=True, blank=True)
    accounts_left_out = models.ManyToManyField(Account, blank=True, related_name="+")

    status = models.CharField(max_length=10, choices=Status, default=Status.NEW)
    assignee = models.ForeignKey(User, null=True, blank=True, on_delete=models.PROTECT, related_name="assigned_cases")
    decision = models.OneToOneField(
        "Decision", null=True, on_delete=models.SET_NULL, related_name="standing_for", help_text="The one in force."
    )
    offer_status = models.CharField(max_length=10, blank=True, choices=OfferStatus, help_text="Follows an approval.")
    outcome = models.CharField(max_length=10, blank=True, choices=Outcome)
    outcome_on = models.DateField("outcome known on", null=True, blank=True)
    missed_repayments = models.PositiveSmallIntegerField(
        default=0, editable=False, help_text="The instalments that were unpaid when its loan was last monitored."
    )
    created_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(default=timezone.now, db_index=True)
    has_unstamped_change = models.BooleanField(default=False, help_text="See `lending.cases.changes`.")

    # The clock, which `lending.cases.clock` keeps.
    due_at = models.DateTimeField(null=True, db_index=True, help_text="Null unless the clock is running.")
    waiting_since = models.DateTimeField(null=True)
    time_left = models.DurationField(null=True, help_text="To the due time, while the clock is stopped.")
    waited = models.DurationField(default=timedelta, help_text="On the applicant, in the waits that have ended.")

    # A cache of the last assessment, for lists and comparisons. The case's own pages do not read it.
    currency = models.CharField(max_length=3, blank=True, help_text="Of its statements. Empty means the install's.")
    recommendation = models.CharField(max_length=8, blank=True, choices=RECOMMENDATIONS)
    score = models.FloatField(null=True)
    grade = models.CharField(max_length=1, blank=True)
    cover = models.FloatField(null=True)
    features = models.JSONField(default=dict)
    facts = models.JSONField(default=dict, help_text="What rules read, so that a draft policy can be tried on it.")

    objects = CaseQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["application_id"], condition=~models.Q(application_id=""), name="one_case_an_application"
            )
        ]
        indexes = [
            models.Index(fields=["id"], condition=models.Q(has_unstamped_change=True), name="unstamped_cases"),
            # What lists, reports and the search box scan. Features and facts make the rows themselves ten times larger.
            models.Index(
                fields=[
                    *("status", "id", "customer", "decision", "assignee", "application_id", "offer_status", "outcome"),
                    *("applied_on", "created_at", "due_at", "waiting_since", "recommendation", "score", "cover"),
                    *("grade", "product", "broker", "currency", "amount", "term_months", "rate", "missed_repayments"),
                ],
                name="case_summaries",
            ),
        ]

    def __str__(self) -> str:
        return f"Case {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("cases:detail", args=[self.pk])

    @staticmethod
    def currency_meant_by(stored: str | None) -> str:
        """A case has no currency of its own until it has statements, and is in the install's until then."""
        return stored or settings.CURRENCY

    @property
    def effective_currency(self) -> str:
        return self.currency_meant_by(self.currency)

    @property
    def is_workable(self) -> bool:
        return self.status in self.WORKABLE

    @property
    def is_unsettled(self) -> bool:
        """Whether it has an offer that was never paid out."""
        return self.offer_status not in self.PAID_OUT

    @cached_property
    def is_summary(self) -> bool:
        """Whether the case has stored features but no statements. Only the samples' past loans are like this."""
        return bool(self.outcome) and self.customer.is_sample and not self.customer.accounts.exists()

    def latest_decision(self) -> "Decision | None":
        """The last decision that was made, whether or not it is in force, without its snapshot."""
        return self.decisions.select_related("by", "second_opinion__by").without_snapshots().last()

    def approval(self) -> "Decision | None":
        """The approval that is in force, or that waits for a second person."""
        latest = self.latest_decision() if self.status in (self.Status.APPROVED, self.Status.AWAITING) else None
        return latest if latest and latest.is_approval else None

    def adjustments_in_words(self) -> list[str]:
        """Describe each adjustment. An excluded account counts as one, since it takes its debts and holds with it."""
        left_out = [f"Account left out: {account}" for account in self.accounts_left_out.order_by("pk")]
        return left_out + [f"{one} ({one.by}: {one.reason})" for one in self.adjustments.select_related("by")]


class ErasedCase(models.Model):
    """The id of a real case that was erased with its customer."""

    case_id = models.BigIntegerField(unique=True)
    erased_at = models.DateTimeField(default=timezone.now)

    objects = ViewAllQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Case {self.case_id}"


class Event(models.Model):
    """One line of a case's timeline: something that happened, or a note."""

    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="events")
    action = models.CharField(max_length=20)
    summary = models.CharField(max_length=300)
    text = models.TextField(blank=True)
    labelling = models.ForeignKey(Action, null=True, on_delete=models.SET_NULL, related_name="+")
    by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.summary


def document_path(document: "Document", filename: str) -> str:
    return f"cases/{uuid.uuid4().hex}"


class Document(models.Model):
    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="documents")
    file = models.FileField(upload_to=document_path)
    filename = models.CharField(max_length=255)
    sha256 = models.CharField("SHA-256", max_length=64)
    size = models.BigIntegerField()
    by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+", help_text="Or the applicant.")
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.filename

    def get_absolute_url(self) -> str:
        return reverse("cases:document", args=[self.pk])


class Adjustment(models.Model):
    """An analyst's change to how a case is assessed, with the reason for it."""

    class Kind(models.TextChoices):
        DRAWINGS = "drawings", "Drawings added back"
        ONE_OFF = "one_off", "One-off left out"
        REFINANCE = "refinance", "Position being refinanced"
        POSITION = "position", "Kind of position"
        HOLD = "hold", "Hold cleared"

    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="adjustments")
    kind = models.CharField(max_length=10, choices=Kind)
    target = models.CharField(max_length=400, help_text="A percentage, a row's id, a lender or a hold's key.")
    subject = models.TextField(help_text="The target in words.")
    causes = models.JSONField(default=list, help_text="Of a cleared hold, as they were when it was cleared.")
    reason = models.TextField()
    by = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["case", "kind", "target"], name="one_adjustment")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.subject}"
