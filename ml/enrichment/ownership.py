"""Rows whose other side is the customer itself, or one of its owners."""

from itertools import starmap

import polars as pl

from core.account_numbers import MIN_DIGITS, same_number
from ml.enrichment.cues import is_any
from ml.enrichment.lists import Lists
from ml.enrichment.own_names import own_name_patterns
from ml.enrichment.own_parties import IS_TRANSFER, with_own_parties
from ml.enrichment.vocabulary import Kind, Tag


def tag_own_rows(rows: pl.DataFrame, *, lists: Lists) -> pl.DataFrame:
    """Mark the transfers that name one of the customer's `own_names`, `owners` or `own_accounts`."""
    tag = pl.col("tag")
    if "own_names" in rows.columns:
        names = [
            _per_customer(rows, column).select("customer", name=column, is_owner=column == "owners")
            for column in ("own_names", "owners")
            if column in rows.columns
        ]
        rows = with_own_parties(rows, own_name_patterns(pl.concat(names)), lists=lists)
    if "own_accounts" in rows.columns:
        numbers = pl.col("description").str.extract_all("[0-9]{6,}|[xX*][0-9]{4}")
        number, own = pl.col("number"), pl.col("own_accounts")
        candidates = (
            rows.with_row_index("row")
            .filter(IS_TRANSFER, is_any("tag", "", Tag.OWN_TRANSFER, Tag.WAGES), is_any("kind", "", Kind.BUSINESS))
            .select("row", "customer", number=numbers)
            .explode("number")
            .join(_per_customer(rows, "own_accounts"), on="customer")
            .with_columns(pl.col("number", "own_accounts").str.replace_all("[^0-9]", ""))
            .filter(number.str.tail(MIN_DIGITS) == own.str.tail(MIN_DIGITS))
            # A long reference may end in an account's last four digits by chance.
            .filter(own.str.len_bytes() >= number.str.len_bytes().clip(upper_bound=6))
        )
        pairs = candidates.select(number, own).unique()
        same = pairs.filter(pl.Series(starmap(same_number, pairs.iter_rows()), dtype=pl.Boolean))
        named = candidates.join(same, on=pairs.columns, how="semi")
        names_own = pl.int_range(pl.len(), dtype=pl.get_index_type()).is_in(named["row"].implode())
        rows = rows.with_columns(tag=pl.when(names_own).then(pl.lit(Tag.OWN_TRANSFER.value)).otherwise(tag))
    return rows


def _per_customer(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    firsts = rows.filter(pl.col("customer").is_first_distinct())
    return firsts.select("customer", pl.col(column).cast(pl.List(pl.String))).explode(column).drop_nulls()
