from dataclasses import asdict
from datetime import timedelta
from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from lending.cases.models import Case
from lending.monitoring.rules import DEFAULT_OFFER_MORE, DEFAULT_RULES, READABLE_FACTS, ReviewRule
from lending.policy.models import PolicyVersion
from lending.scoring.rules import written_value

# The cases whose loans are monitored. One that was imported as a past loan has no decision to compare with.
RUNNING = models.Q(status=Case.Status.APPROVED, outcome="", decision__isnull=False) & ~models.Q(
    offer_status=Case.OfferStatus.LAPSED
)


def default_rules() -> list[dict[str, str]]:
    return [asdict(rule) for rule in DEFAULT_RULES]


class MonitoringPolicyQuerySet(models.QuerySet["MonitoringPolicy"]):
    def visible_to(self, user: User) -> Self:
        return self

    def in_force(self) -> "MonitoringPolicy":
        """The latest, or the unsaved defaults where no admin has set one."""
        return self.order_by("pk").last() or MonitoringPolicy()


class MonitoringPolicy(models.Model):
    """The rules that borrowers are checked by, from one moment on. An edit adds a version."""

    rules = models.JSONField(default=default_rules)
    offer_more_when = models.TextField(default=DEFAULT_OFFER_MORE)
    statement_name = models.CharField(max_length=200, blank=True)
    reason = models.TextField()
    created_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = MonitoringPolicyQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Monitoring rules, version {self.pk}" if self.pk else "The default monitoring rules"

    @property
    def review_rules(self) -> list[ReviewRule]:
        return [ReviewRule(**rule) for rule in self.rules]


class MonitoredLoanQuerySet(models.QuerySet["MonitoredLoan"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(case__in=Case.objects.visible_to(user))

    def waiting(self) -> Self:
        return self.filter(changes__gt=models.F("changes_checked"))

    def with_summary(self) -> Self:
        """Annotate `amount`, `open_reviews` and `could_offer`.

        The last is null unless the statements are recent enough to decide on, and the customer has no open review or
        open case.
        """
        days, customer = PolicyVersion.objects.in_force().policy.most_days_old, models.OuterRef("case__customer")
        is_clear = models.Q(
            ~models.Exists(LoanReview.objects.open().filter(case__customer=customer)),
            ~models.Exists(Case.objects.open().filter(customer=customer)),
            statements_to__gte=timezone.localdate() - timedelta(days=days),
        )
        is_open = models.Q(case__loan_reviews__status=LoanReview.Status.OPEN)
        return self.annotate(
            amount=models.F("case__decision__amount"),
            open_reviews=models.Count("case__loan_reviews", filter=is_open),
            could_offer=models.Case(models.When(is_clear, then="further_amount")),
        )


class MonitoredLoan(models.Model):
    """What the last check of a running loan found. It needs another while `changes` is above `changes_checked`."""

    case = models.OneToOneField(Case, on_delete=models.CASCADE, related_name="monitoring")
    changes = models.PositiveBigIntegerField(default=0)
    changes_checked = models.PositiveBigIntegerField(default=0)
    checked_on = models.DateField(null=True)
    statements_to = models.DateField(null=True)
    ends_on = models.DateField(null=True, help_text="About when its last instalment falls due.")
    facts = models.JSONField(default=dict, help_text="What the rules read.")
    further_amount = models.BigIntegerField(null=True, help_text="What the policy would lend on top, in cents.")
    further_terms = models.CharField(max_length=200, blank=True)

    objects = MonitoredLoanQuerySet.as_manager()

    def __str__(self) -> str:
        return f"The loan in case {self.case_id}"

    def get_absolute_url(self) -> str:
        return reverse("monitoring:case", args=[self.case_id])

    @property
    def is_waiting(self) -> bool:
        return self.changes > self.changes_checked


class LoanReviewQuerySet(models.QuerySet["LoanReview"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(case__in=Case.objects.visible_to(user))

    def open(self) -> Self:
        return self.filter(status=LoanReview.Status.OPEN)


class LoanReview(models.Model):
    """Something about a borrower that an analyst should look at. It is cleared if its cause goes away first."""

    class Status(models.TextChoices):
        OPEN = "open"
        CLOSED = "closed"
        CLEARED = "cleared"

    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="loan_reviews")
    name = models.CharField(max_length=100, help_text="Of its rule.")
    when = models.TextField(help_text="The rule's condition.")
    values = models.JSONField(default=dict, help_text="Of the facts that the rule read.")
    signs = models.JSONField(default=list, help_text="What was found: each with its words, its rows' ids and its keys.")
    statements_to = models.DateField()
    revision = models.PositiveIntegerField(default=1, help_text="It goes up when something new is found.")
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN, db_index=True)
    raised_at = models.DateTimeField(default=timezone.now)
    note = models.TextField(blank=True)
    closed_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    closed_at = models.DateTimeField(null=True)

    objects = LoanReviewQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["case", "name"], condition=models.Q(status="open"), name="one_open_review")
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("monitoring:review", args=[self.pk])

    @property
    def findings(self) -> list[str]:
        return [sign["words"] for sign in self.signs]

    @property
    def row_ids(self) -> list[int]:
        return sorted({row for sign in self.signs for row in sign["rows"]})

    @property
    def sign_keys(self) -> set[str]:
        return {key for sign in self.signs for key in sign["keys"]}

    @property
    def values_in_words(self) -> str:
        return ", ".join(f"{name} is {written_value(READABLE_FACTS[name], one)}" for name, one in self.values.items())
