"""Correcting labels from the explanation in which they appear as evidence."""

from collections.abc import Sequence

from django.contrib.auth.models import User

from core.errors import ConflictError
from transactions.ledger.models import Action, Category, Label, Transaction
from transactions.review.corrections import ActionResult, correct


def fix_labels(label_ids: Sequence[int], category: Category, *, by: User, note: str = "") -> ActionResult:
    """Correct the rows on which these labels are still in force, so that nobody's later change is overwritten."""
    labelled = Label.objects.filter(pk__in=label_ids).values("transaction")
    rows = Transaction.objects.visible_to(by).filter(pk__in=labelled, label__in=label_ids)
    if not (count := rows.count()):
        raise ConflictError("Those labels have been changed already, or are not yours to change.")
    return correct(rows, category, by=by, note=note, kind=Action.Kind.GROUP if count > 1 else None)
