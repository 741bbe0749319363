"""Summarises labelled rows as a pool. The unit of privacy is the customer, with all of their rows."""

import json
from math import floor, sqrt

import polars as pl

from ml.enrichment.enrich import enrich
from ml.enrichment.vocabulary import Kind, Tag
from ml.pools.entries import DELTA, KEY, MAX_ENTRIES, MAX_TEXT, Entries
from ml.pools.mechanism import Sensitivity, release

# Weights are whole numbers, so that rounding cannot take a customer past their bound. `UNIT` is one customer's all.
UNIT = 100
# A customer gives half to their commonest counterparties, and half to their commonest kinds of counterparty.
NAMED_KEYS, UNNAMED_KEYS, HALF = 8, 5, UNIT * sqrt(0.5)
SENSITIVITY = Sensitivity(keys=NAMED_KEYS + UNNAMED_KEYS, norm=UNIT, largest=floor(HALF))
PERSONAL_TAGS = (Tag.OWNER, Tag.OWN_TRANSFER, Tag.WAGES)


def bounded_totals(rows: pl.DataFrame) -> dict[str, int]:
    """Sum enriched, labelled rows by key. Any one `customer` changes the sums by no more than `SENSITIVITY`."""
    rows = rows.filter(pl.col("amount") != 0).select(
        "customer",
        "tag",
        *(_one_line(name) for name in ("counterparty", "kind", "category")),
        industry=_one_line("industry").str.to_lowercase().str.slice(0, MAX_TEXT),
        direction=pl.when(pl.col("amount") < 0).then(pl.lit("out")).otherwise(pl.lit("in")),
    )
    named = _without_people(rows).with_columns(kind=pl.lit(""), industry=pl.lit(""))
    unnamed = rows.filter(pl.col("kind") != "").with_columns(counterparty=pl.lit(""))
    shares = pl.concat([_shares(named, NAMED_KEYS), _shares(unnamed, UNNAMED_KEYS)])
    return {json.dumps(key): total for *key, total in shares.group_by(KEY).agg(pl.sum("share")).iter_rows()}


def private_entries(totals: dict[str, int], *, epsilon: float) -> Entries:
    """Draw a pool from `bounded_totals`, heaviest entry first. Each call spends `epsilon` and `DELTA` afresh."""
    noisy = release(totals, SENSITIVITY, epsilon=epsilon, delta=DELTA)
    heaviest = sorted(noisy, key=lambda key: -noisy[key])[:MAX_ENTRIES]
    return [dict(zip(KEY, json.loads(key), strict=True)) | {"weight": noisy[key] / UNIT} for key in heaviest]


def _one_line(column: str) -> pl.Expr:
    text = pl.col(column).cast(pl.String).fill_null("").str.replace_all(r"[\p{Z}\p{C}]+", " ")
    return text.str.strip_chars().str.slice(0, MAX_TEXT)


def _without_people(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows whose counterparty may be named. Each is judged by itself, and never by another customer's rows."""
    rows = rows.filter(
        pl.col("counterparty") != "",
        pl.col("kind") != Kind.PERSON.value,
        ~pl.col("tag").is_in(PERSONAL_TAGS),
        ~pl.col("counterparty").str.contains(r"\d{3}"),  # An account, by its number.
    )
    # On a card payment, enrichment takes a person's name for a shop's. So each name is read again as a transfer's.
    as_transfers = (
        rows.select(name="counterparty")
        .unique()
        .with_columns(
            description="TRANSFER TO " + pl.col("name"), customer=pl.lit(""), amount=-1, date=pl.date(2000, 1, 1)
        )
    )
    people = enrich(as_transfers, extras=False).filter(kind=Kind.PERSON.value)
    return rows.join(people, left_on="counterparty", right_on="name", how="anti")


def _shares(rows: pl.DataFrame, most: int) -> pl.DataFrame:
    """Each customer's `most` commonest keys, weighted by the root of their count, and scaled to a norm of `HALF`."""
    counts = rows.group_by("customer", *KEY).len().sort("len", *KEY, descending=[True, *[False] * len(KEY)])
    kept = counts.filter(pl.int_range(pl.len()).over("customer") < most)
    share = (HALF * (pl.col("len") / pl.col("len").sum().over("customer")).sqrt()).floor().cast(pl.Int64)
    return kept.select(*KEY, share=share).filter(pl.col("share") > 0)
