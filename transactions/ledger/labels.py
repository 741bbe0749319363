"""Labelling transactions, and reverting labels."""

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from core.audit.trail import record
from core.db import bulk
from core.errors import InputError
from transactions.ledger.categories import category_merges
from transactions.ledger.models import Action, Category, FirstReview, Label, Transaction

PREDICTION_FIELDS = ("predicted_id", "confidence", "probabilities", "model_version_id")
ENRICHMENT_FIELDS = ("counterparty_id", "kind", "channel", "tag", "recurrence")
STATE_FIELDS = ("id", "customer_id", "amount", "category_id", "source", "label_id", "revision")


@transaction.atomic
def label(
    rows: QuerySet[Transaction], category: Category, *, by: User, kind: Action.Kind = Action.Kind.SINGLE, note: str = ""
) -> Action:
    """Give every row `category`, as one action."""
    return label_locked(lock(rows).with_columns(given=pl.lit(category.code)), by=by, kind=kind, note=note)


def lock(rows: QuerySet[Transaction]) -> pl.DataFrame:
    """Lock the rows until the caller's database transaction ends, and return their current state."""
    return bulk.load(
        rows.select_for_update(of=["self"]).order_by("pk"), *STATE_FIELDS, *PREDICTION_FIELDS, *ENRICHMENT_FIELDS
    )


def label_locked(rows: pl.DataFrame, *, by: User, kind: Action.Kind, note: str = "", teaches: bool = True) -> Action:
    """Label rows returned by `lock`, as one action. The caller adds a `given` column with each row's category code."""
    check_categories(rows)
    action = start_action(kind, rows, by=by, category_id=_single_value(rows["given"]), teaches=teaches)
    _insert_labels(action, rows, note)
    first_reviews = rows.filter(pl.col("label_id").is_null()).select(
        *PREDICTION_FIELDS,
        transaction_id="id",
        action_id=pl.lit(action.pk),
        features=pl.struct(ENRICHMENT_FIELDS).struct.json_encode(),
    )
    bulk.insert(FirstReview, first_reviews, skip_existing=True)
    labels = bulk.load(action.labels.all(), "category_id", label_id="id", id="transaction_id")
    _update_transactions(labels.with_columns(source=pl.lit(Transaction.Source.PERSON.value)), rows)
    record("label", action, by=by, kind=kind, category=action.category_id, rows=len(rows))
    return action


def revert_labels(action: Action, rows: QuerySet[Transaction], *, undo: Action) -> int:
    """Restore the previous category of the `rows` whose current label came from `action`, and return their count.

    A row with no earlier label goes back to the model's prediction.
    """
    labels = _skip_undone(bulk.load(action.labels.all(), "from_category_id", "previous_id", label_id="id"))
    locked = lock(rows.filter(pk__in=action.labels.values("transaction"))).join(labels, on="label_id")
    by_person = pl.col("previous_id").is_not_null()
    earlier = pl.when(by_person).then("from_category_id").otherwise("predicted_id")
    locked = locked.with_columns(given=earlier.replace(category_merges()))
    _insert_labels(undo, locked, "")
    source = (
        pl.when(by_person)
        .then(pl.lit(Transaction.Source.PERSON.value))
        .otherwise(pl.lit(Transaction.Source.MODEL.value))
    )
    _update_transactions(locked.select("id", category_id="given", label_id="previous_id", source=source), locked)
    unreviewed = undo.labels.filter(transaction__label=None).values("transaction")
    FirstReview.objects.filter(transaction__in=unreviewed).delete()
    return len(locked)


def start_action(kind: Action.Kind, rows: pl.DataFrame, *, by: User, **fields: object) -> Action:
    """Create the `Action` for a change to `rows`, which need only a `customer_id` column."""
    if rows.is_empty():
        raise InputError("There are no rows to change.")
    customer = _single_value(rows["customer_id"])
    return Action.objects.create(kind=kind, by=by, rows=len(rows), customer_id=customer, **fields)


def check_categories(rows: pl.DataFrame) -> None:
    """Raise `InputError` if a `given` category is retired, or its direction contradicts the sign of `amount`."""
    amount = pl.col("amount")
    counts = rows.group_by("given").agg(money_in=(amount > 0).sum(), money_out=(amount < 0).sum()).sort("given")
    categories = Category.objects.in_bulk(counts["given"].to_list())
    for code, money_in, money_out in counts.iter_rows():
        category = categories[code]
        if category.is_retired:
            raise InputError(f"“{category}” has been retired.")
        if category.direction == Category.Direction.IN and money_out:
            raise InputError(f"“{category}” is for money in, but {_count_phrase(money_out, len(rows))} money out.")
        if category.direction == Category.Direction.OUT and money_in:
            raise InputError(f"“{category}” is for money out, but {_count_phrase(money_in, len(rows))} money in.")


def _skip_undone(labels: pl.DataFrame) -> pl.DataFrame:
    """Follow each `previous_id` back past labels that have themselves been undone, so that they are not restored."""
    undone = Label.objects.filter(action__undone_by__isnull=False)
    while True:
        previous = labels["previous_id"].drop_nulls().to_list()
        steps = bulk.load_where_in(undone, "pk", previous, "from_category_id", "previous_id", via="id")
        if steps.is_empty():
            return labels
        further = labels.select("label_id", via="previous_id").join(steps, on="via")
        labels = labels.update(further.drop("via"), on="label_id", include_nulls=True)


def _count_phrase(count: int, chosen: int) -> str:
    return "this row is" if chosen == 1 else f"{count:,} of the {chosen:,} rows {'is' if count == 1 else 'are'}"


def _single_value(values: pl.Series) -> str | None:
    return values[0] if values.n_unique() == 1 else None


def _insert_labels(action: Action, rows: pl.DataFrame, note: str) -> None:
    labels = rows.select(
        transaction_id="id",
        action_id=pl.lit(action.pk),
        from_category_id="category_id",
        from_source="source",
        previous_id="label_id",
        category_id="given",
        note=pl.lit(note),
    )
    bulk.insert(Label, labels)


def _update_transactions(changes: pl.DataFrame, locked: pl.DataFrame) -> None:
    changes = changes.join(locked.select("id", pl.col("revision") + 1), on="id").sort("id")
    bulk.update(Transaction, changes.with_columns(auto_accepted=False, rule_id=pl.lit(None, pl.Int64)))
