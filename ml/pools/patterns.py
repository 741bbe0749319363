"""Turns imported pools into rows that a classifier learns from. No file is trusted, so every pool's say is capped.

Like the starter's rows they have negative label ids, so the model gives them less trust than people's labels, and fits
none of its trust in features to them.
"""

from collections.abc import Mapping
from datetime import date

import numpy as np
import polars as pl

from ml.enrichment.enrich import enrich
from ml.pools.entries import ENTRY_SCHEMA, KEY, SUBJECT, Entries
from ml.pools.label_ids import pooled_label_id

ROWS_PER_WEIGHT = 0.3
MAX_ROWS_PER_ENTRY, MAX_ROWS_PER_POOL = 12, 2000
# Over all pools: for one subject, for one kind over all industries, and for the names that share a run of letters.
MAX_ROWS_PER_SUBJECT, MAX_ROWS_PER_KIND, MAX_ROWS_PER_FRAGMENT, FRAGMENT = 60, 240, 60, 4
# A pool holds no amounts or dates. Its rows take turns among many, so that the model learns nothing from them.
AMOUNTS = np.geomspace(3_17, 2_931_43, 11).astype(np.int64)
FIRST_DAY = date(2025, 1, 1)


def pooled_rows(pools: Mapping[int, Entries], labelled: pl.DataFrame, categories: Mapping[str, str]) -> pl.DataFrame:
    """Enriched rows for the `pools`, which are keyed by id. `labelled` are the install's own enriched labels.

    `categories` maps what an entry may call a category, in lower case, to its code. Other entries are passed over.
    """
    frames = (
        pl.DataFrame(entries, schema=ENTRY_SCHEMA).with_row_index("entry").with_columns(pool=pl.lit(pool, pl.Int64))
        for pool, entries in pools.items()
    )
    code = pl.col("category").str.to_lowercase().replace_strict(categories, default=None, return_dtype=pl.String)
    entries = pl.concat(frames).with_columns(category=code).drop_nulls("category")
    entries = entries.unique(["pool", *KEY], keep="first", maintain_order=True)
    entries = _with_row_counts(_unlike_local(entries, labelled))

    turn = pl.int_range(pl.len())
    rows = entries.select(pl.exclude("rows").repeat_by("rows").explode()).drop_nulls("entry")
    rows = rows.select(
        "category",
        "industry",
        customer=pl.format("pool:{}:{}:{}", "pool", "kind", "industry"),
        date=pl.lit(FIRST_DAY) + pl.duration(days=turn * 37 % 365),
        amount=pl.lit(pl.Series(AMOUNTS)).gather(turn * 4 % len(AMOUNTS))
        * pl.when(direction="in").then(1).otherwise(-1),
        description="counterparty",
        label_id=pooled_label_id(pl.col("pool"), pl.col("entry").cast(pl.Int64)),
        given_kind="kind",
    )
    # A name is kept as the other lender's enrichment gave it, since that is how this one's will give it too.
    return enrich(rows, extras=False).with_columns(
        counterparty="description",
        kind=pl.when(given_kind="").then("kind").otherwise("given_kind"),
        channel=pl.lit(""),
        tag=pl.lit(""),
    )


def _unlike_local(entries: pl.DataFrame, labelled: pl.DataFrame) -> pl.DataFrame:
    """Drop the entries that people here have labelled in that direction, or whose name holds or is part of theirs."""
    kept = []
    for direction, is_that_way in (("in", pl.col("amount") > 0), ("out", pl.col("amount") < 0)):
        local, theirs = (
            labelled.filter(is_that_way).select("counterparty").unique(),
            entries.filter(direction=direction),
        )
        spaced = " " + pl.col("counterparty") + " "
        found = spaced.str.extract_many(_searchable(theirs["counterparty"]), overlapping=True)
        parts = local.select(counterparty=found.explode().str.strip_chars())
        holds_one = spaced.str.contains_any(_searchable(local["counterparty"]))
        industry = pl.col("industry").fill_null("").str.strip_chars().str.to_lowercase()
        kinds = labelled.filter(is_that_way, pl.col("kind") != "").select("kind", industry).unique()
        theirs = theirs.filter(~holds_one).join(parts, on="counterparty", how="anti")
        kept.append(theirs.join(kinds, on=["kind", "industry"], how="anti"))
    return pl.concat(kept)


def _searchable(names: pl.Series) -> pl.Expr:
    """A very short name turns up inside others by chance, so it must match a whole word."""
    padded = [name if len(name) >= FRAGMENT else f" {name} " for name in names.unique() if name]
    return pl.lit(padded, pl.List(pl.String))


def _with_row_counts(entries: pl.DataFrame) -> pl.DataFrame:
    """Give each entry rows in step with its weight, scaled down wherever together they would pass a cap."""
    count = pl.col("rows")
    entries = entries.sort("weight", "pool", "entry", descending=[True, False, False]).with_row_index("place")
    entries = entries.with_columns(rows=(pl.col("weight") * ROWS_PER_WEIGHT).ceil().clip(1, MAX_ROWS_PER_ENTRY))
    entries = entries.filter(count.cum_sum().over("pool") <= MAX_ROWS_PER_POOL)

    names = entries.select("place", "rows", name=" " + pl.col("counterparty") + " ")
    fragments = names.with_columns(start=pl.int_ranges(pl.col("name").str.len_chars().cast(pl.Int64) - FRAGMENT + 1))
    fragments = fragments.explode("start").drop_nulls().with_columns(name=pl.col("name").str.slice("start", FRAGMENT))
    crowding = fragments.with_columns(shared=count.sum().over("name")).group_by("place").agg(pl.max("shared"))
    excess = pl.max_horizontal(
        count.sum().over(SUBJECT) / MAX_ROWS_PER_SUBJECT,
        pl.when(pl.col("kind") != "").then(count.sum().over("kind", "direction") / MAX_ROWS_PER_KIND),
        pl.col("shared") / MAX_ROWS_PER_FRAGMENT,
        1,
    )
    entries = entries.join(crowding, on="place", how="left", maintain_order="left")
    return entries.with_columns(rows=(count / excess).round().cast(pl.Int64)).filter(count > 0)
