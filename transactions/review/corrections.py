"""Correcting and splitting rows. Every caller comes through here, so that each new label triggers reclassification."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from core.db import bulk
from core.errors import ConflictError, InputError
from core.jobs.models import Job, Queue
from core.web.templatetags.web import money
from transactions.ledger.labels import check_categories, label_locked, lock
from transactions.ledger.models import Action, Category, Label, Split, Transaction
from transactions.review import tasks
from transactions.review.disagreements import record_disagreements
from transactions.review.history import describe
from transactions.review.notes import answer_with_labels

MAX_PARTS = 20
MAX_QUICK_QUEUE_ROWS = 5000


class ActionResult(NamedTuple):
    """An action and its follow-up job, whose `result["moved"]` is the number of other rows that changed category."""

    action: Action
    reclassification: Job | None = None

    @property
    def message(self) -> str:
        return describe(self.action)


class SplitLine(NamedTuple):
    category: Category
    amount: int


@transaction.atomic
def correct(
    rows: QuerySet[Transaction],
    category: Category | None,
    *,
    by: User,
    note: str = "",
    kind: Action.Kind | None = None,
    revision: int | None = None,
    teach: bool = True,
) -> ActionResult:
    """Label `rows` with `category` as one action. If it is None, confirm their current categories.

    `revision` is the revision of a single row as the user saw it. If the row has changed since, this raises
    `ConflictError`. Without `teach`, no other row follows these.
    """
    locked = _lock_unchanged(rows, revision)
    if category is None:
        locked = _without_splits(locked)
    given = pl.lit(category.code) if category else pl.col("category_id")
    kind = kind or (Action.Kind.SINGLE if len(locked) == 1 else Action.Kind.BULK)
    action = label_locked(locked.with_columns(given=given), by=by, kind=kind, note=note, teaches=teach)
    return finish_labelling(action, note=note)


@transaction.atomic
def label_group(ids: Sequence[int], category: Category, *, by: User, note: str = "") -> ActionResult:
    """Label the rows that the queue showed together, unless somebody has reviewed any of them meanwhile."""
    locked = lock(Transaction.objects.visible_to(by).filter(pk__in=ids))
    if len(locked) < len({*ids}):
        raise ConflictError("Some of these rows are no longer there, so nothing was changed.")
    refuse_if_changed(locked.filter(source=Transaction.Source.PERSON.value))
    kind = Action.Kind.SINGLE if len(locked) == 1 else Action.Kind.GROUP
    action = label_locked(locked.with_columns(given=pl.lit(category.code)), by=by, kind=kind, note=note)
    return finish_labelling(action, note=note)


@transaction.atomic
def split(
    row: Transaction,
    parts: Sequence[SplitLine],
    *,
    by: User,
    note: str = "",
    kind: Action.Kind = Action.Kind.SPLIT,
    revision: int | None = None,
    teach: bool = True,
) -> ActionResult:
    """Divide a row among categories. Amounts may come with the row's sign or without any.

    The row itself takes the category of its largest part.
    """
    if row.amount < 0 and all(part.amount >= 0 for part in parts):
        parts = [part._replace(amount=-part.amount) for part in parts]
    _check_parts(row, parts)
    largest = max(parts, key=lambda part: abs(part.amount)).category
    locked = _lock_unchanged(Transaction.objects.filter(pk=row.pk), revision)
    action = label_locked(locked.with_columns(given=pl.lit(largest.code)), by=by, kind=kind, note=note, teaches=teach)
    label = action.labels.get()
    Split.objects.bulk_create(Split(transaction=row, label=label, **part._asdict()) for part in parts)
    return finish_labelling(action, note=note)


def finish_labelling(action: Action, *, note: str = "") -> ActionResult:
    """Do what follows from any new labels: note whom they overrule, answer questions, and teach the model."""
    record_disagreements(action)
    answer_with_labels(action, note)
    return queue_reclassification(action)


def queue_reclassification(action: Action) -> ActionResult:
    queue = Queue.QUICK if action.customer_id and action.rows <= MAX_QUICK_QUEUE_ROWS else Queue.BULK
    return ActionResult(action, tasks.learn_from_labels.enqueue(by=action.by, queue=queue, action=action.pk))


def refuse_if_changed(changed: pl.DataFrame) -> None:
    """Raise `ConflictError` if there are any `changed` rows, naming who changed them and how."""
    if changed.is_empty():
        return
    last = Label.objects.filter(transaction=changed["id"][0]).select_related("action__by", "category").last()
    if last is None:
        raise ConflictError("This row is not as you last saw it, so nothing was changed.")
    rows = "this row" if len(changed) == 1 else f"{len(changed):,} of these rows"
    when = timezone.localtime(last.action.at)
    raise ConflictError(
        f"{last.action.by} set {rows} to “{last.category}” at {when:%H:%M} on {when.day} {when:%b}, after you "
        "opened the page. Your change was not saved."
    )


def _lock_unchanged(rows: QuerySet[Transaction], revision: int | None) -> pl.DataFrame:
    locked = lock(rows)
    if revision is not None:
        refuse_if_changed(locked.filter(pl.col("revision") != revision))
    return locked


def _without_splits(locked: pl.DataFrame) -> pl.DataFrame:
    """Confirming a row that is split would replace its parts with one category."""
    labels = locked["label_id"].drop_nulls().to_list()
    return locked.join(bulk.load_where_in(Split.objects.all(), "label", labels, "label_id"), on="label_id", how="anti")


def _check_parts(row: Transaction, parts: Sequence[SplitLine]) -> None:
    if not 2 <= len(parts) <= MAX_PARTS:
        raise InputError(f"A split has from 2 to {MAX_PARTS} parts.")
    if any(part.amount * row.amount <= 0 for part in parts):
        raise InputError("Each part needs an amount, in the same direction as the row.")
    if (total := sum(part.amount for part in parts)) != row.amount:
        gap = abs(row.amount) - abs(total)
        raise InputError(
            f"The parts add up to {money(abs(total))}, but the row is {money(abs(row.amount))}. "
            f"They are {money(abs(gap))} {'short' if gap > 0 else 'over'}."
        )
    for part in parts:
        check_categories(pl.DataFrame({"given": [part.category.code], "amount": [part.amount]}))
