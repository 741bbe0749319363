"""Rows whose other side is the customer itself, or one of its owners."""

from itertools import starmap

import polars as pl

from core.account_numbers import MIN_DIGITS, same_number
from ml.enrichment.cues import is_any
from ml.enrichment.listed_names import SHORTEST_CUT
from ml.enrichment.names import GIVEN, word_table
from ml.enrichment.text import normalise_name
from ml.enrichment.vocabulary import Channel, Kind, Tag

TRANSFERS = (Channel.TRANSFER, Channel.OSKO, Channel.DIRECT_CREDIT, Channel.DIRECT_DEBIT, "")
# Some banks keep only ten characters of a payee's name.
SHORTEST_CUT_IN_A_WORD = 10


def tag_own_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Tag the transfers that name one of the customer's `own_names` or `own_accounts`."""
    tag = pl.col("tag")
    is_transfer = is_any("channel", *TRANSFERS)
    open_to_it = is_transfer & is_any("tag", "", Tag.OWN_TRANSFER)
    if "own_names" in rows.columns:
        rows = rows.join(_own_parties(rows), on=["customer", "counterparty"], how="left", maintain_order="left")
        rows = rows.with_columns(tag=pl.coalesce(pl.when(open_to_it).then("own_tag"), tag)).drop("own_tag")
    if "own_accounts" in rows.columns:
        numbers = pl.col("description").str.extract_all("[0-9]{6,}|[xX*][0-9]{4}")
        number, own = pl.col("number"), pl.col("own_accounts")
        candidates = (
            rows.with_row_index("row")
            .filter(is_transfer, is_any("tag", "", Tag.OWN_TRANSFER, Tag.WAGES), is_any("kind", "", Kind.BUSINESS))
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


def _own_parties(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the `own_tag` of each counterparty that is one of its customer's names, in full or cut short."""
    own, key = pl.col("own"), pl.col("counterparty")
    first, last = own.str.split(" ").list.first(), own.str.split(" ").list.last()
    given_names = word_table().filter(pl.col("letter") == GIVEN)["word"].implode()
    by_initial = (key == first.str.head(1) + " " + last) | (key == last + " " + first.str.head(1))
    is_person = (pl.col("kind") == Kind.PERSON.value) | first.is_in(given_names) & (pl.col("kind") == "")
    shortest = pl.when(own.str.starts_with(key + " ")).then(SHORTEST_CUT).otherwise(SHORTEST_CUT_IN_A_WORD)
    same = (
        (key == own)
        | own.str.starts_with(key) & (key.str.len_chars() >= shortest)
        | is_person & (by_initial | (key == first + " " + last) | (key == last + " " + first))
    )
    return (
        rows.select("customer", "counterparty", "kind")
        .unique()
        .filter(key != "")
        .join(
            _per_customer(rows, "own_names").select("customer", own=normalise_name(pl.col("own_names"))), on="customer"
        )
        .filter(same)
        .group_by("customer", "counterparty")
        .agg(own_tag=pl.when(is_person.any()).then(pl.lit(Tag.OWNER.value)).otherwise(pl.lit(Tag.OWN_TRANSFER.value)))
    )
