"""Settling a disagreement between two reviewers."""

from django.contrib.auth.models import User
from django.db import transaction

from core.errors import ConflictError, InputError
from transactions.ledger.labels import lock
from transactions.ledger.models import Action, Category, Label, Transaction
from transactions.review import corrections
from transactions.review.corrections import ActionResult, SplitLine
from transactions.review.disagreements import disagreements


@transaction.atomic
def settle(
    overruling: Label,
    *,
    by: User,
    label: int | None = None,
    category: Category | None = None,
    note: str = "",
    revision: int | None = None,
) -> ActionResult:
    """Settle on one reviewer's `label`, with its parts if it is a split, or on a `category`.

    A category that only one of the two gave stands for that one's label.
    """
    row = Transaction.objects.filter(pk=overruling.transaction_id)
    lock(row)
    if not disagreements(by).contains(overruling):
        raise ConflictError("This disagreement has been settled, or its row has changed, since you opened the page.")
    sides = [overruling.disagreement.overruled, overruling]
    chosen = [side for side in sides if (side.pk == label if label else _category_now(side) == category)]
    if len(chosen) == 1:
        category = _category_now(chosen[0])
        if parts := [SplitLine(part.category, part.amount) for part in chosen[0].splits.order_by("pk")]:
            return corrections.split(row.get(), parts, by=by, note=note, kind=Action.Kind.SETTLE, revision=revision)
    elif label or category is None:
        raise InputError("Choose one of the two labels, or a category.")
    return corrections.correct(row, category, by=by, note=note, kind=Action.Kind.SETTLE, revision=revision)


def _category_now(label: Label) -> Category:
    category: Category = label.category
    return category.merged_into or category
