"""What followed from a label, for every page on which one can be given."""

from dataclasses import dataclass
from functools import cached_property

from django.contrib.auth.models import User
from django.db.models import Count, Sum
from django.db.models.functions import Abs
from django.urls import reverse

from core.access.guards import UserRequest
from core.jobs.models import Job
from core.web.messages import add_live_message
from transactions.ledger.models import Action, Transaction
from transactions.review import tasks
from transactions.review.history import describe
from transactions.review.undo_actions import may_undo


@dataclass(frozen=True)
class LabelOutcome:
    """An action as `user` sees it now. The templates review/outcome.html and review/moved_rows.html show it."""

    action: Action
    user: User

    @property
    def message(self) -> str:
        return describe(self.action)

    @cached_property
    def has_labels(self) -> bool:
        return self.action.labels.exists()

    @cached_property
    def job(self) -> Job | None:
        """The job that learns from the action, while it is unfinished or has failed."""
        statuses = [Job.Status.QUEUED, Job.Status.RUNNING, Job.Status.FAILED]
        return tasks.learn_from_labels.jobs().filter(status__in=statuses, arguments__action=self.action.pk).last()

    @cached_property
    def moved_by_currency(self) -> list[tuple[str, int, int]]:
        """The currency, number and unsigned sum of the other rows that changed category."""
        rows = Transaction.objects.visible_to(self.user).filter(pk__in=self.action.moved_rows.values("transaction"))
        return list(rows.order_by("currency").values_list("currency").annotate(Count("pk"), sum=Sum(Abs("amount"))))

    @property
    def moved(self) -> int:
        return sum(count for _, count, _ in self.moved_by_currency)

    @property
    def moved_url(self) -> str:
        return moved_rows_url(self.action)

    @cached_property
    def may_undo(self) -> bool:
        return may_undo(self.user, self.action) and Action.objects.undoable().contains(self.action)

    @property
    def may_stop_teaching(self) -> bool:
        return self.action.teaches and self.may_undo


def moved_rows_url(action: Action) -> str:
    customer = {"customer": action.customer_id} if action.customer_id else {}
    return reverse("ledger:transactions", query=customer | {"moved_by": action.pk})


def announce(request: UserRequest, action: Action) -> None:
    """Have the next page say what `action` did and what followed, and offer to take it back."""
    add_live_message(request, describe(action), reverse("review:outcome", args=[action.pk]))
