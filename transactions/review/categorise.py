"""Setting the category of unlabelled rows: the first matching rule wins, and otherwise the model's prediction."""

from collections.abc import Callable

import polars as pl
from django.db import transaction
from django.db.models import F, QuerySet

from core.db import bulk
from core.db.batched_writes import Atomic, write_in_batches
from transactions.learning.models import ModelVersion
from transactions.ledger.events import findings_changed
from transactions.ledger.models import Transaction
from transactions.review.backlog import refresh_backlogs
from transactions.review.match_rules import MATCH_FIELDS, active_rules, first_match
from transactions.review.models import Rule

CUSTOMERS_PER_BATCH = 100
MODEL, RULE = Transaction.Source.MODEL.value, Transaction.Source.RULE.value


def categorise_new(rows: pl.DataFrame, rules: list[Rule] | None = None) -> pl.DataFrame:
    """Add `rule_id`, `category_id` and `source` to classified rows, whose columns are named as in `Transaction`."""
    rules = active_rules(rows["customer_id"].unique().to_list()) if rules is None else rules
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
    """Apply the current rules and auto-accept thresholds to stored rows, and return how many changed."""
    rows, changed = rows.exclude(source=Transaction.Source.PERSON), 0
    customers = sorted(rows.order_by().values_list("customer", flat=True).distinct())
    for number, some in enumerate(bulk.chunks(customers, CUSTOMERS_PER_BATCH)):
        changes = _changes(rows.filter(customer__in=some))
        write_in_batches(changes, _write, atomic=atomic)
        refresh_backlogs(changes["customer_id"].unique().to_list(), atomic=atomic)
        findings_changed.send(Transaction, customers=changes["customer_id"].unique().to_list())
        changed += len(changes)
        progress((number + 1) * CUSTOMERS_PER_BATCH / (len(customers) + CUSTOMERS_PER_BATCH))
    return changed


def _changes(rows: QuerySet[Transaction]) -> pl.DataFrame:
    compared = ("rule_id", "category_id", "auto_accepted")
    prediction_fields = ("predicted_id", "confidence", "unfamiliar", "model_version_id")
    stored = bulk.load(rows, "id", *MATCH_FIELDS, *prediction_fields, *compared)
    thresholds = bulk.load(ModelVersion.objects.all(), "accept_threshold", model_version_id="id")
    stored = stored.join(thresholds, on="model_version_id", how="left")
    is_confident = (pl.col("confidence") >= pl.col("accept_threshold")).fill_null(False) & ~pl.col("unfamiliar")
    wanted = categorise_new(stored.with_columns(auto_accepted=is_confident))
    return wanted.filter(pl.any_horizontal(pl.col(name).ne_missing(stored[name]) for name in compared)).sort("id")


def _write(changes: pl.DataFrame) -> None:
    unreviewed = Transaction.objects.unreviewed()  # Checked in the UPDATE, so a newer label is kept.
    for (rule, accepted), group in changes.partition_by("rule_id", "auto_accepted", as_dict=True).items():
        category = group["category_id"][0] if rule else F("predicted")
        for ids in bulk.chunks(group["id"].to_list()):
            unreviewed.filter(pk__in=ids).update(
                rule_id=rule, category=category, source=RULE if rule else MODEL, auto_accepted=accepted
            )
