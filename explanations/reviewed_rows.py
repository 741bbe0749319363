"""Every reviewed row, with the prediction that it had before its first review.

Each process caches these in memory, because the joins take seconds on a large install. Labels are append-only, so a
refresh reloads only the rows that have new ones.
"""

import threading
from contextlib import closing, suppress
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import polars as pl
from django.db import DatabaseError, connection
from django.db.models import QuerySet

from core.db import bulk
from core.text import fold_column
from explanations.models import ExternalPredictionRow, ExternalPredictions
from ml.explainers.reasons import NEAR_TIE
from transactions.ledger.categories import category_merges
from transactions.ledger.judgements import judgement_column
from transactions.ledger.models import Account, FirstReview, Label, Transaction

FEATURES_TYPE = pl.Struct(
    {"counterparty_id": pl.Int64, **dict.fromkeys(("kind", "channel", "tag", "recurrence"), pl.String)}
)
# In cents.
AMOUNT_BAND_EDGES = (1_000, 3_000, 10_000, 30_000, 100_000, 300_000, 1_000_000, 3_000_000, 10_000_000)
CATEGORICAL_COLUMNS = ("category", "predicted", "kind", "channel", "tag", "recurrence", "labelled", "currency")


class LabelWatermark(NamedTuple):
    """The id and time of the newest label, and the number of labels up to it. It shows whether the cache is current."""

    last: int
    at: datetime | None
    labels: int

    @classmethod
    def up_to(cls, last: int | None = None) -> "LabelWatermark":
        labels = Label.objects.all() if last is None else Label.objects.filter(pk__lte=last)
        pk, at = labels.order_by("-pk").values_list("pk", "action__at").first() or (0, None)
        return cls(pk, at, Label.objects.filter(pk__lte=pk).count())


class ReviewedRowCache:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cached: tuple[LabelWatermark, pl.DataFrame] | None = None

    def rows(self) -> pl.DataFrame:
        with self._lock:
            now = LabelWatermark.up_to()
            if self._cached is None or self._cached[0] != now:
                self._cached = now, self._refreshed(now)
            return self._cached[1]

    def _refreshed(self, now: LabelWatermark) -> pl.DataFrame:
        # Older labels change only through a deletion, a restore, or a slow transaction that committed late.
        if self._cached is None or LabelWatermark.up_to(self._cached[0].last) != self._cached[0]:
            return _load(FirstReview.objects.all()).with_columns(judgement_column(Transaction.objects.all()))
        watermark, rows = self._cached
        relabelled = Label.objects.filter(pk__gt=watermark.last, pk__lte=now.last)
        fresh = _load(FirstReview.objects.filter(transaction__in=relabelled.values("transaction")))
        stale = bulk.load(relabelled, id="transaction_id", customer="transaction__customer_id")
        rows = pl.concat([rows.join(stale, on="id", how="anti"), fresh], how="diagonal").sort("id")
        # Relabelling a row can change the judgement of the rows that it was labelled with, all of one customer.
        changed = Transaction.objects.filter(customer__in=relabelled.values("transaction__customer"))
        is_changed = pl.col("customer").is_in(stale["customer"].unique().implode())
        return rows.with_columns(pl.when(is_changed).then(judgement_column(changed)).otherwise("judgement"))


_cache = ReviewedRowCache()


def warm_cache() -> None:
    """Fill the cache in the background as a web process starts, so that the first visitor need not wait for it."""

    def load() -> None:
        with closing(connection), suppress(DatabaseError):  # The first request then tries again, and reports it.
            _cache.rows()

    threading.Thread(target=load, daemon=True).start()


def reviewed_rows(*, sample: bool) -> pl.DataFrame:
    """One population's reviewed rows in `id` order, with the current label as `category`, and their `judgement`."""
    accounts = bulk.load(
        Account.objects.filter(customer__is_sample=sample), "bank", account="id", industry="customer__industry"
    ).cast({"bank": pl.Categorical, "industry": pl.Categorical})
    return _merged(_cache.rows().join(accounts, on="account", maintain_order="left"))


def with_external_predictions(system: ExternalPredictions, rows: pl.DataFrame) -> pl.DataFrame:
    """Keep the `rows` that `system` also classified. Its prediction becomes `predicted`, and ours becomes `ours`."""
    rows = rows.rename({"predicted": "ours"}).drop("confidence")
    return _merged(rows.join(_external_predictions(system.pk, system.created_at), on="id", maintain_order="left"))


@lru_cache(maxsize=2)
def _external_predictions(system: int, created_at: datetime) -> pl.DataFrame:
    predictions = bulk.load(
        ExternalPredictionRow.objects.filter(system=system), "predicted", "confidence", id="transaction_id"
    )
    return predictions.cast({"predicted": pl.Categorical})


def _merged(rows: pl.DataFrame) -> pl.DataFrame:
    if merged := category_merges():
        rows = rows.with_columns(pl.col("category", "predicted").cast(pl.String).replace(merged).cast(pl.Categorical))
    return rows.with_columns(right=pl.col("category") == pl.col("predicted"))


def _load(reviews: QuerySet[FirstReview]) -> pl.DataFrame:
    own = ("date", "amount", "currency", "description", "runner_up_confidence", "unfamiliar")
    rows = bulk.load(
        reviews,
        *("confidence", "features"),
        **{name: f"transaction__{name}_id" for name in ("customer", "account", "category", "wording")},
        **{name: f"transaction__{name}" for name in own},
        id="transaction_id",
        predicted="predicted_id",
        version="model_version_id",
        labelled="action__kind",
    )
    rows = rows.with_columns(pl.col("features").str.json_decode(FEATURES_TYPE)).unnest("features")
    rows = rows.with_columns(
        party=pl.coalesce("counterparty_id", -pl.col("wording")),
        folded=fold_column(pl.col("description")),
        weekday=pl.col("date").dt.weekday(),
        near_tie=pl.col("confidence") < pl.col("runner_up_confidence") + NEAR_TIE,
        size=pl.sum_horizontal(pl.col("amount").abs() >= edge for edge in AMOUNT_BAND_EDGES),
    )
    rows = rows.rename({"counterparty_id": "counterparty"}).drop("wording", "runner_up_confidence")
    return rows.cast(dict.fromkeys(CATEGORICAL_COLUMNS, pl.Categorical)).sort("id")


def amount_band_name(size: int) -> str:
    edges = [f"{edge // 100:,}" for edge in AMOUNT_BAND_EDGES]
    if size == 0:
        return f"under {edges[0]}"
    return f"{edges[-1]} or more" if size == len(AMOUNT_BAND_EDGES) else f"{edges[size - 1]} to {edges[size]}"
