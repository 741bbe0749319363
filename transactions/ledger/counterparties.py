"""Turning the counterparty keys that enrichment extracts into stored `Counterparty` rows."""

import polars as pl

from core.db import bulk
from core.db.batched_writes import write_in_batches
from ml.enrichment.lists import main_names
from transactions.ledger.models import Counterparty


def current_merges() -> pl.DataFrame:
    """Each merged counterparty's `key`, and the key that it was merged `into`."""
    return bulk.load(Counterparty.objects.filter(merged_into__isnull=False), "key", into="merged_into__key")


def follow_merges(rows: pl.DataFrame, merges: pl.DataFrame | None = None) -> pl.DataFrame:
    """Replace each merged `counterparty` key with the key that it was merged into."""
    merges = current_merges() if merges is None else merges
    return rows.with_columns(pl.col("counterparty").replace(merges["key"], merges["into"])) if len(merges) else rows


def store_counterparties(keys: pl.Series) -> pl.Series:
    """The id of each key's counterparty, and null for an empty key. New ones are stored."""
    distinct = keys.filter(keys != "").unique().rename("key").to_frame()
    stored = _stored(distinct)
    name = pl.col("key").replace_strict(main_names(), default=pl.col("key").str.to_titlecase())
    new = distinct.join(stored, on="key", how="anti").sort("key").with_columns(name=name)
    write_in_batches(new, lambda batch: bulk.insert(Counterparty, batch, skip_existing=True))
    stored = pl.concat([stored, _stored(new)])
    return keys.replace_strict(stored["key"], stored["id"], default=None, return_dtype=pl.Int64)


def _stored(wanted: pl.DataFrame) -> pl.DataFrame:
    return bulk.load_where_in(Counterparty.objects.all(), "key", wanted["key"], "key", "id")
