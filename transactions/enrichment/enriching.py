"""Enriching rows with the install's own lists, and with what it knows of their customers."""

from collections.abc import Sequence

import polars as pl

from ml.enrichment.enrich import enrich
from transactions.ledger.counterparties import follow_merges
from transactions.ledger.models import Customer


def enrich_rows(
    rows: pl.DataFrame, customers: Sequence[Customer] = (), *, history: pl.DataFrame | None = None
) -> pl.DataFrame:
    """`rows` with enrichment's columns. A stored `customer` is the id, as text, of one of `customers`."""
    if customers:
        own = pl.DataFrame(
            [
                (
                    str(customer.pk),
                    [name for name in (customer.name, customer.trading_name, *customer.owner_names) if name],
                    [account.number for account in customer.accounts.all() if account.number],
                )
                for customer in customers
            ],
            schema={"customer": pl.String, "own_names": pl.List(pl.String), "own_accounts": pl.List(pl.String)},
            orient="row",
        )
        rows = rows.join(own, on="customer", how="left", maintain_order="left")
    return follow_merges(enrich(rows, history=history)).drop("own_names", "own_accounts", strict=False)
