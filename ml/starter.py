"""The simulated rows that the starter model learns from, before an install has labels of its own."""

import zlib
from datetime import date
from functools import cache

import polars as pl

from ml.enrichment.enrich import enrich
from ml.enrichment.lists import Lists, default_lists
from ml.enrichment.vocabulary import Tag
from ml.simulator.examples import examples

CUSTOMERS = 320
SEED = 1
END = date(2026, 6, 30)


@cache
def starter_rows(*, customers: int = CUSTOMERS) -> pl.DataFrame:
    """Return enriched rows with `category` and a negative `label_id`. They are the same on every call and machine."""
    rows = examples(customers=customers, seed=SEED, end=END)
    # The model must also cope where a customer's own names are not known, or a brand is on no list.
    number = pl.col("customer").rle_id()
    rows = rows.with_columns(own_names=pl.when(number % 3 > 0).then("own_names"), short_lists=number % 5 == 0)
    short_lists = Lists(default_lists().entries[::3])
    parts = [
        enrich(rows.filter(~pl.col("short_lists"))),
        enrich(rows.filter("short_lists"), lists=short_lists),
    ]
    # Where nothing marks a payment as going to the business itself, a model should take it for a cost.
    unmarked = (pl.col("flow") == "own_out_by_name") & (pl.col("tag") != Tag.OWN_TRANSFER.value)
    kept = pl.concat(parts).filter(~unmarked)
    # An id holds a check of its text. Should the simulator change, a stored model's examples go missing, and are
    # never shown with another row's words.
    check = pl.Series([zlib.crc32(text.encode()) for text in kept["description"]], dtype=pl.Int64)
    label_id = -1 - (pl.int_range(pl.len()) * 2**32 + check)
    return kept.drop("own_names", "short_lists", "flow").with_columns(label_id=label_id)
