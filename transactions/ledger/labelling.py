"""A person gives transactions their category."""

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, OuterRef, QuerySet, Subquery

from ml.errors import InputError
from transactions.audit.trail import record
from transactions.ledger import bulk
from transactions.ledger.models import Action, Category, FirstReview, Label, Transaction

SAID = ("predicted_id", "confidence", "probabilities", "model_version_id")
SEEN = ("counterparty_id", "kind", "channel", "tag", "recurrence")


@transaction.atomic
def label(
    rows: QuerySet[Transaction], category: Category, *, by: User, kind: Action.Kind = Action.Kind.SINGLE, note: str = ""
) -> Action:
    """Give every row `category`, as one action."""
    locked = rows.select_for_update(of=["self"]).order_by("pk")
    before = bulk.load(locked, "id", "amount", "category_id", "source", "label_id", *SAID, *SEEN)
    _check_direction(before["amount"], category)
    action = Action.objects.create(kind=kind, by=by, note=note, rows=len(before))
    labels = before.select(
        transaction_id="id",
        action_id=pl.lit(action.pk),
        from_category_id="category_id",
        from_source="source",
        previous_id="label_id",
        category_id=pl.lit(category.code),
    )
    bulk.insert(Label, labels)
    first_reviews = before.select(
        *SAID, transaction_id="id", action_id=pl.lit(action.pk), features=pl.struct(SEEN).struct.json_encode()
    )
    bulk.insert(FirstReview, first_reviews, skip_existing=True)
    Transaction.objects.filter(pk__in=action.labels.values("transaction")).update(
        category=category,
        source=Transaction.Source.PERSON,
        auto_accepted=False,
        rule_id=None,
        label=Subquery(Label.objects.filter(transaction=OuterRef("pk")).order_by("-pk").values("pk")[:1]),
        revision=F("revision") + 1,
    )
    record("label", action, by=by, category=category.code, rows=len(before))
    return action


def _check_direction(amounts: pl.Series, category: Category) -> None:
    if amounts.is_empty():
        raise InputError("There are no rows to label.")
    if category.is_retired:
        raise InputError(f"“{category}” has been retired.")
    if category.direction == Category.Direction.IN and (wrong := (amounts < 0).sum()):
        raise InputError(f"“{category}” is for money in, but {wrong:,} of the rows chosen are money out.")
    if category.direction == Category.Direction.OUT and (wrong := (amounts > 0).sum()):
        raise InputError(f"“{category}” is for money out, but {wrong:,} of the rows chosen are money in.")
