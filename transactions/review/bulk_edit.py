"""Bulk edits of selected or filtered rows. The user confirms the count before anything changes."""

from typing import NamedTuple

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from core.db import bulk
from core.errors import ConflictError, InputError
from transactions.ledger.models import Action, Category, Transaction
from transactions.review import notes
from transactions.review.corrections import ActionResult, correct
from transactions.review.totals import TOTALLED_FIELDS

MAX_ROWS = 200_000
SELECTION_FIELDS = (*TOTALLED_FIELDS, "customer_id", "date", "revision")
CHANGES = {
    "category": "Set the category",
    "confirm": "Confirm the categories that they have",
    "tag": "Add a tag",
    "untag": "Remove a tag",
    "note": "Add a note",
}


class SelectionCounts(NamedTuple):
    """Counts for the confirmation page. `stamp` changes if the set of rows does, or if anybody edits one of them."""

    rows: int
    money_out: int
    reviewed: int
    customers: int
    stamp: str

    @property
    def money_in(self) -> int:
        return self.rows - self.money_out


def load_selection(rows: QuerySet[Transaction]) -> pl.DataFrame:
    """Evaluate a filter once, for all that a preview shows. It may be slow, so call it before taking locks."""
    selection = bulk.load(rows.order_by()[: MAX_ROWS + 1], *SELECTION_FIELDS)
    if len(selection) > MAX_ROWS:
        raise InputError(f"One edit can change {MAX_ROWS:,} rows, and this filter finds more. Narrow it.")
    return selection


def count_selection(selection: pl.DataFrame) -> SelectionCounts:
    return SelectionCounts(
        rows=len(selection),
        money_out=int((selection["amount"] < 0).sum()),
        reviewed=selection["label_id"].count(),
        customers=selection["customer_id"].n_unique(),
        stamp=f"{len(selection)}-{selection['id'].sum()}-{selection['revision'].sum()}",
    )


@transaction.atomic
def edit_in_bulk(
    selection: pl.DataFrame,
    *,
    by: User,
    stamp: str,
    change: str,
    category: Category | None = None,
    tag: str = "",
    note: str = "",
    keep_reviewed: bool = False,
) -> ActionResult:
    """Apply one of `CHANGES` to rows from `load_selection`, if `stamp` still matches their `SelectionCounts`."""
    rows = Transaction.objects.ready().filter(pk__in=bulk.id_list(selection["id"]))
    locked = bulk.load(rows.select_for_update(of=["self"]).order_by("pk"), *SELECTION_FIELDS)
    if (now := count_selection(locked)).stamp != stamp:
        raise ConflictError(f"These rows have changed since they were counted, and are now {now.rows:,}. Check again.")
    match change:
        case "tag":
            return ActionResult(notes.add_tag(rows, tag, by=by))
        case "untag":
            return ActionResult(notes.remove_tag(rows, tag, by=by))
        case "note":
            return ActionResult(notes.add_note(rows, note, by=by))
        case "category" if category is None:
            raise InputError("Choose a category.")
    chosen = rows.filter(label=None) if keep_reviewed else rows
    return correct(chosen, category if change == "category" else None, by=by, note=note, kind=Action.Kind.BULK)
