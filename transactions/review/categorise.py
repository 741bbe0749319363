"""What sets a row's category where no person has: the first rule that matches, or else the model."""

from collections.abc import Callable

import polars as pl
from django.db import transaction
from django.db.models import F, QuerySet

from core.db import bulk
from core.db.batched_writes import Atomic, write_in_batches
from transactions.learning.models import ModelVersion
from transactions.ledger.models import Transaction
from transactions.review.backlog import refresh_backlogs
from transactions.review.match_rules import MATCH_FIELDS, active_rules, first_match

CUSTOMERS_PER_BATCH = 100
MODEL, RULE = Transaction.Source.MODEL.value, Transaction.Source.RULE.value


def categorise_new(rows: pl.DataFrame) -> pl.DataFrame:
    """Add `category_id` and `source` to classified rows that are about to be stored, in the columns of their table."""
    rules = active_rules(rows["customer_id"].unique().to_list())
    place = first_match(rows, rules)
    ruled = pl.lit(place.is_not_null())
    return rows.with_columns(
        rule_id=pl.Series([rule.pk for rule in rules], dtype=pl.Int64).gather(place),
        category_id=pl.coalesce(
            pl.Series([rule.category_id for rule in rules], dtype=pl.String).gather(place), "predicted_id"
        ),
        source=pl.when(ruled).then(pl.lit(RULE)).otherwise(pl.lit(MODEL)),
        auto_accepted=pl.col("auto_accepted") & ~ruled,
    )


def recategorise(
    rows: QuerySet[Transaction],
    *,
    atomic: Atomic = transaction.atomic,
    progress: Callable[[float], None] = lambda share: None,
) -> int:
    """Hold stored rows to the rules and auto-accept thresholds of now, and count those that changed."""
    rows, changed = rows.exclude(source=Transaction.Source.PERSON), 0
    customers = sorted(rows.order_by().values_list("customer", flat=True).distinct())
    for number, some in enumerate(bulk.chunks(customers, CUSTOMERS_PER_BATCH)):
        changes = _changes(rows.filter(customer__in=some))
        write_in_batches(changes, _write, atomic=atomic)
        refresh_backlogs(changes["customer_id"].unique().to_list(), atomic=atomic)
        changed += len(changes)
        progress((number + 1) * CUSTOMERS_PER_BATCH / (len(customers) + CUSTOMERS_PER_BATCH))
    return changed


def _changes(rows: QuerySet[Transaction]) -> pl.DataFrame:
    settled = ("rule_id", "category_id", "auto_accepted")
    said = ("predicted_id", "confidence", "unfamiliar", "model_version_id")
    stored = bulk.load(rows, "id", *MATCH_FIELDS, *said, *settled)
    thresholds = bulk.load(ModelVersion.objects.all(), "accept_threshold", model_version_id="id")
    stored = stored.join(thresholds, on="model_version_id", how="left")
    sure = (pl.col("confidence") >= pl.col("accept_threshold")).fill_null(False) & ~pl.col("unfamiliar")
    wanted = categorise_new(stored.with_columns(auto_accepted=sure))
    return wanted.filter(pl.any_horizontal(pl.col(name).ne_missing(stored[name]) for name in settled)).sort("id")


def _write(changes: pl.DataFrame) -> None:
    unreviewed = Transaction.objects.unreviewed()  # Tested as it writes, so a label given since the read stands.
    for (rule, accepted), alike in changes.partition_by("rule_id", "auto_accepted", as_dict=True).items():
        category = alike["category_id"][0] if rule else F("predicted")
        for ids in bulk.chunks(alike["id"].to_list()):
            unreviewed.filter(pk__in=ids).update(
                rule_id=rule, category=category, source=RULE if rule else MODEL, auto_accepted=accepted
            )
