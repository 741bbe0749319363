"""Finds a payment processor's payouts in its own statement and in the bank's, so that each sale counts once."""

import polars as pl

from lending.cashflow.books import CREDIT, DEBIT
from ml.behaviour.business_days import bank_holidays
from ml.behaviour.legs import equal_and_opposite
from ml.enrichment.vocabulary import Channel, Kind

# One amount could match by chance, or be a standing payment's.
LEAST_AMOUNTS = 2
# PayPal's export leaves a withdrawal's name empty.
_LEAVES = DEBIT & pl.col("description").str.contains(r"(?i)^\s*$|\bpayout\b|withdraw|\bto (your )?bank\b")
_LEAVES &= ~pl.col("channel").is_in([Channel.CARD, Channel.ATM, Channel.CASH])
_ARRIVES = CREDIT & pl.col("kind").is_in([Kind.PROCESSOR, Kind.PLATFORM])


def find_payouts(rows: pl.DataFrame) -> list[tuple[int, int]]:
    """The ids of each debit and of the credit that it may be, with the shortest waits first."""
    ends = rows.filter(_LEAVES | _ARRIVES).with_columns(customer=0)
    matches = equal_and_opposite(ends, worded_as_own=pl.lit(False), also=pl.lit(True), holidays=bank_holidays())
    return (
        matches.filter(pl.col("days") >= 0)
        .join(ends.select("id", "account", "amount"), on="id")
        .join(ends.select("counterparty", id_credit="id"), on="id_credit")
        .filter(pl.col("amount").n_unique().over("account", "counterparty") >= LEAST_AMOUNTS)
        .sort("days", "id", "id_credit")
        .select("id", "id_credit")
        .rows()
    )
