"""Finds rows that could be the two legs of a transfer between one customer's accounts."""

from collections.abc import Iterable
from datetime import date

import polars as pl

from ml.behaviour.business_days import business_day
from ml.enrichment.vocabulary import Channel, Kind

MOST_BUSINESS_DAYS = 3
# Many equal rows on one day would otherwise give a number of candidates that grows with their square.
MOST_RIVALS = 4


def equal_and_opposite(
    rows: pl.DataFrame, *, worded_as_own: pl.Expr, also: pl.Expr, holidays: Iterable[date]
) -> pl.DataFrame:
    """Debits and credits of one size in two accounts of one `customer`, a few business days apart.

    Purchases and processors' payouts are passed over, unless they are `worded_as_own` transfers or among `also`.
    Returns the debit's `id`, the `id_credit`, and the business `days` from the first to the second.
    """
    if rows.n_unique(["customer", "account"]) == rows["customer"].n_unique():
        return rows.clear().select("id", id_credit="id", days=pl.lit(0, pl.Int64))
    is_trade = pl.col("channel").is_in([Channel.CARD, Channel.ATM, Channel.SETTLEMENT])
    is_trade |= pl.col("kind").is_in([Kind.PROCESSOR, Kind.PLATFORM])
    movable = rows.lazy().filter(~is_trade | worded_as_own | also)
    movable = movable.select(
        "id", "customer", "account", "amount", "date", size=pl.col("amount").abs(), own=worded_as_own
    )
    money_out, money_in = movable.filter(pl.col("amount") < 0), movable.filter(pl.col("amount") > 0)
    rival = pl.int_range(pl.len()).over("customer", "account", "amount", "day", "own")
    debits, credits_ = (
        side.join(other, on=["customer", "size"], how="semi", maintain_order="left")
        .with_columns(day=business_day(holidays))
        .filter(pl.col("own") | (rival < MOST_RIVALS))
        for side, other in ((money_out, money_in), (money_in, money_out))
    )
    waits = pl.LazyFrame({"days": range(-MOST_BUSINESS_DAYS, MOST_BUSINESS_DAYS + 1)})
    return (
        debits.join(waits, how="cross")
        .with_columns(pl.col("day") + pl.col("days").cast(pl.Int32))
        .join(credits_, on=["customer", "size", "day"], suffix="_credit")
        .filter(pl.col("account") != pl.col("account_credit"))
        .select("id", "id_credit", "days")
        .collect(engine="in-memory")
    )
