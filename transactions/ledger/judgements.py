"""Judgements: the independent decisions behind people's labels.

One keystroke can label a hundred rows, but it is no more evidence than one label. So accuracy counts each judgement
once, a test set shares none with its training set, and a row is explained without the labels of its own judgement.

A judgement is the labels in force that one group action (`Action.GROUP_KINDS`) gave to one customer's rows, with one
counterparty and one category. Any other label is a judgement by itself. The counterparty is the one that a row had when
it was first reviewed, so that enriching it again does not change past figures.
"""

import polars as pl
from django.db.models import QuerySet

from core.db import bulk
from transactions.ledger.models import Action, Transaction


def judgement_column(rows: QuerySet[Transaction], *, merge_imported_repeats: bool = False) -> pl.Expr:
    """An expression over the column `id` that gives each of `rows` its `judgement`: the lowest id among its rows.

    A file of labels may repeat one decision for every row with the same wording. `merge_imported_repeats` joins those
    too, for uses in which counting them separately would be unsafe.
    """
    imported = Action.Kind.IMPORT.value
    kinds = [*Action.GROUP_KINDS, imported] if merge_imported_repeats else Action.GROUP_KINDS
    labels = bulk.load(
        rows.filter(source=Transaction.Source.PERSON, label__action__kind__in=kinds).order_by(),
        *("id", "customer_id", "wording_id"),
        action="label__action_id",
        action_kind="label__action__kind",
        given="label__category_id",
        features="first_review__features",
    )
    counterparty = pl.col("features").str.json_decode(pl.Struct({"counterparty_id": pl.Int64})).struct[0]
    labels = labels.with_columns(subject=pl.when(action_kind=imported).then("wording_id").otherwise(counterparty))
    first = labels.select(pl.col("id").min().over("action", "customer_id", "subject", "given")).to_series()
    return pl.col("id").replace(labels["id"], first).alias("judgement")
