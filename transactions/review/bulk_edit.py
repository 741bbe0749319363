"""Bulk edits of selected or filtered rows. The user confirms the count before anything changes."""

from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum

from core.db import bulk
from core.errors import ConflictError, InputError
from transactions.ledger.models import Action, Category, Transaction
from transactions.review import notes
from transactions.review.corrections import ActionResult, correct

MAX_ROWS = 200_000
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


def pin_rows(rows: QuerySet[Transaction]) -> QuerySet[Transaction]:
    """Evaluate a filter once, and return a queryset of those ids. It may be slow, so call it before taking locks."""
    ids = bulk.load(rows.order_by()[: MAX_ROWS + 1], "id")["id"]
    if len(ids) > MAX_ROWS:
        raise InputError(f"One edit can change {MAX_ROWS:,} rows, and this filter finds more. Narrow it.")
    return Transaction.objects.ready().filter(pk__in=bulk.id_list(ids))


def count_selection(rows: QuerySet[Transaction]) -> SelectionCounts:
    found = rows.aggregate(
        rows=Count("pk"),
        money_out=Count("pk", filter=Q(amount__lt=0)),
        reviewed=Count("label"),
        customers=Count("customer", distinct=True),
        ids=Sum("pk", default=0),
        revisions=Sum("revision", default=0),
    )
    stamp = f"{found['rows']}-{found.pop('ids')}-{found.pop('revisions')}"
    return SelectionCounts(**found, stamp=stamp)


@transaction.atomic
def edit_in_bulk(
    rows: QuerySet[Transaction],
    *,
    by: User,
    stamp: str,
    change: str,
    category: Category | None = None,
    tag: str = "",
    note: str = "",
    keep_reviewed: bool = False,
) -> ActionResult:
    """Apply one of `CHANGES` to rows from `pin_rows`, provided that `stamp` still matches their `SelectionCounts`."""
    bulk.load(rows.select_for_update(of=["self"]).order_by("pk"), "id")  # Keeps the stamp valid.
    if (now := count_selection(rows)).stamp != stamp:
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
