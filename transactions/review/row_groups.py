"""One customer's unreviewed rows, gathered so that one decision settles many."""

import math

import polars as pl

COLUMNS = ("id", "date", "amount", "currency", "counterparty_id", "wording_id", "predicted_id", "confidence")
COUNTERPARTY_KEY = ["party", "money_out", "currency"]
GROUP_KEY = [*COUNTERPARTY_KEY, "predicted_id", "unusual"]
# An amount is unusual when it is many times larger or smaller than the usual one, and far outside their spread too.
OUTLIER_RATIO, OUTLIER_MADS, OUTLIER_MIN_ROWS = 4, 5, 4
MAX_GROUP_SIZE = 10_000


def group_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Groups of the `pending` rows, with the most money likely to be wrong first.

    `rows` are all of the customer's, since reviewed ones also show what amount is usual. A group's `ids` start with
    the row that has the most at stake.
    """
    party = pl.when(pl.col("counterparty_id").is_null()).then(-pl.col("wording_id")).otherwise("counterparty_id")
    stake = pl.col("amount").abs() * (1 - pl.col("confidence"))
    rows = rows.with_columns(party=party, money_out=pl.col("amount") < 0, stake=stake)
    pending = _flag_outliers(rows).filter("pending").sort("stake", "id", descending=[True, False])
    pending = pending.filter(pl.int_range(pl.len()).over(GROUP_KEY) < MAX_GROUP_SIZE)
    groups = pending.group_by(GROUP_KEY, maintain_order=True).agg(
        ids="id",
        total=pl.sum("amount"),
        smallest=pl.col("amount").abs().min(),
        largest=pl.col("amount").abs().max(),
        start=pl.min("date"),
        end=pl.max("date"),
        doubt=pl.sum("stake"),
    )
    return groups.sort("doubt", descending=True, maintain_order=True)


def move_to_front(groups: pl.DataFrame, ids: list[int]) -> pl.DataFrame:
    """`groups`, starting with those that hold any of these rows."""
    holds = pl.col("ids").list.eval(pl.element().is_in(ids)).list.any()
    return groups.sort(holds, descending=True, maintain_order=True) if ids else groups


def _flag_outliers(rows: pl.DataFrame) -> pl.DataFrame:
    size, away = pl.col("amount").abs().log1p(), pl.col("away")
    rows = rows.with_columns(away=size - size.median().over(COUNTERPARTY_KEY))
    reach = (OUTLIER_MADS * away.abs().median().over(COUNTERPARTY_KEY)).clip(lower_bound=math.log(OUTLIER_RATIO))
    is_unusual = (away.abs() > reach) & (pl.len().over(COUNTERPARTY_KEY) >= OUTLIER_MIN_ROWS)
    return rows.with_columns(unusual=pl.when(is_unusual).then(away.sign()).otherwise(0).cast(pl.Int8))
