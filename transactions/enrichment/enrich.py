"""Enriching rows using this install's lists and registers, and its customers' names and account numbers."""

from collections.abc import Sequence

import polars as pl

from core.db import bulk
from ml.enrichment.enrich import enrich
from ml.enrichment.listed_names import FLAGGED_KINDS, listed_kinds
from ml.enrichment.lists import Lists
from ml.enrichment.recurrence import recurrence_of
from ml.enrichment.vocabulary import OWN_KINDS, Kind, Tag
from transactions.enrichment.lists import current_lists
from transactions.enrichment.models import Register
from transactions.enrichment.registers import ready_entries
from transactions.ledger.counterparties import follow_merges
from transactions.ledger.models import Customer

OWN_COLUMNS = ("own_names", "owners", "own_accounts")


def enrich_rows(
    rows: pl.DataFrame,
    customers: Sequence[Customer] = (),
    *,
    history: pl.DataFrame | None = None,
    lists: Lists | None = None,
    merges: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """Add the enrichment columns to `rows`.

    Where a row's `customer` is the id (as text) of one of `customers`, that customer's names and accounts are used to
    recognise internal transfers. `lists` and `merges` stand in for the install's current ones.
    """
    if customers:
        own = pl.DataFrame(
            [
                (
                    str(customer.pk),
                    [name for name in (customer.name, customer.trading_name, *customer.owner_names) if name],
                    customer.owner_names,
                    [account.number for account in customer.accounts.all() if account.number],
                )
                for customer in customers
            ],
            schema={"customer": pl.String, **dict.fromkeys(OWN_COLUMNS, pl.List(pl.String))},
            orient="row",
        )
        rows = rows.join(own, on="customer", how="left", maintain_order="left")
    lists = current_lists() if lists is None else lists
    enriched = enrich(rows, lists=lists, history=history).drop(OWN_COLUMNS, strict=False)
    merged = follow_merges(enriched, merges)
    if (is_moved := merged["counterparty"] != enriched["counterparty"]).any():
        merged = merged.with_columns(recurrence_of(merged, history))
    listed, moved = listed_kinds(lists), pl.when(is_moved).then("counterparty")
    kind = moved.replace_strict(listed["listed"], listed["listed_kind"], default=pl.col("kind"))
    return _add_register_details(merged.with_columns(kind=kind), known=listed["listed"])


def _add_register_details(rows: pl.DataFrame, *, known: pl.Series) -> pl.DataFrame:
    """Fill in the kind and ABN of unlisted businesses from imported registers. People's names are too ambiguous."""
    if not Register.objects.filter(status=Register.Status.READY).exists():
        return rows
    unlisted = ~pl.col("kind").is_in(["", Kind.PERSON.value, *map(str, OWN_KINDS)]) & ~pl.col("counterparty").is_in(
        known.implode()
    )
    entries = ready_entries().filter(is_current=True)
    keys = rows.filter(unlisted)["counterparty"].unique().to_list()
    abns, kind = pl.col("abn").filter(pl.col("abn") != ""), pl.col("registered_kind")
    flagged = kind.is_in([str(kind) for kind in FLAGGED_KINDS])
    matches = (
        bulk.load_where_in(entries, "key", keys, "abn", counterparty="key", registered_kind="register__kind")
        .group_by("counterparty")
        .agg(
            registered_abn=pl.when(abns.n_unique() == 1).then(abns.first()),
            registered_kind=pl.coalesce(kind.filter(flagged).min(), kind.filter(kind != "").min()),
        )
    )
    credit = pl.col("amount") > 0
    # A licensed plumber who pays the customer is not its supplier.
    takes_kind = unlisted & kind.is_not_null() & (flagged | ~credit)
    is_winnings = takes_kind & credit & (kind == Kind.BOOKMAKER.value)
    return (
        rows.join(matches, on="counterparty", how="left", maintain_order="left")
        .with_columns(
            kind=pl.when(takes_kind).then(kind).otherwise("kind"),
            tag=pl.when(is_winnings).then(pl.lit(Tag.WINNINGS.value)).otherwise("tag"),
            abn=pl.coalesce(pl.when(unlisted, pl.col("abn") == "").then("registered_abn"), "abn"),
        )
        .select(rows.columns)
    )
