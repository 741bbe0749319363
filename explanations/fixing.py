"""Fixing a wrong label from the evidence that it gave."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db.models import QuerySet

from ml.errors import InputError
from transactions.ledger.labelling import label
from transactions.ledger.models import Action, Category, Transaction


def rows_labelled(label_ids: Sequence[int], *, user: User) -> QuerySet[Transaction]:
    """The rows on which these labels are still in force."""
    rows = Transaction.objects.visible_to(user).reviewed()
    return rows.filter(labels__in=label_ids, label__in=label_ids)


def fix_labels(label_ids: Sequence[int], category: Category, *, by: User, note: str = "") -> Action:
    ids = list(rows_labelled(label_ids, user=by).values_list("pk", flat=True).distinct())
    if not ids:
        raise InputError("Those labels have been changed already.")
    kind = Action.Kind.SINGLE if len(ids) == 1 else Action.Kind.GROUP
    return label(Transaction.objects.filter(pk__in=ids), category, by=by, kind=kind, note=note)
