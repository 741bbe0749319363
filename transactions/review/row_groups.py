"""Grouping one customer's pending rows, so that one decision labels many."""

import math

import polars as pl

COLUMNS = ("id", "date", "amount", "currency", "counterparty_id", "wording_id", "predicted_id", "confidence")
COUNTERPARTY_KEY = ["party", "money_out", "currency"]
GROUP_KEY = [*COUNTERPARTY_KEY, "predicted_id", "unusual"]
# An outlier is many times larger or smaller than its counterparty's median amount, and also many median absolute
# deviations (MADs) away from it, on a log scale.
OUTLIER_RATIO, OUTLIER_MADS, OUTLIER_MIN_ROWS = 4, 5, 4
MAX_GROUP_SIZE = 10_000


def group_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Group the `pending` rows, in descending order of `doubt`: the sum of |amount| * (1 - confidence).

    Pass all the customer's rows, since reviewed ones help to find outliers. Each group's `ids` are in descending order
    of the same measure.
    """
    party = pl.when(pl.col("counterparty_id").is_null()).then(-pl.col("wording_id")).otherwise("counterparty_id")
    expected_error = pl.col("amount").abs() * (1 - pl.col("confidence"))
    rows = rows.with_columns(party=party, money_out=pl.col("amount") < 0, expected_error=expected_error)
    pending = _flag_outliers(rows).filter("pending").sort("expected_error", "id", descending=[True, False])
    pending = pending.filter(pl.int_range(pl.len()).over(GROUP_KEY) < MAX_GROUP_SIZE)
    groups = pending.group_by(GROUP_KEY, maintain_order=True).agg(
        ids="id",
        total=pl.sum("amount"),
        smallest=pl.col("amount").abs().min(),
        largest=pl.col("amount").abs().max(),
        start=pl.min("date"),
        end=pl.max("date"),
        doubt=pl.sum("expected_error"),
    )
    return groups.sort("doubt", descending=True, maintain_order=True)


def move_to_front(groups: pl.DataFrame, ids: list[int]) -> pl.DataFrame:
    """Reorder `groups` so that those containing any of `ids` come first."""
    holds = pl.col("ids").list.eval(pl.element().is_in(ids)).list.any()
    return groups.sort(holds, descending=True, maintain_order=True) if ids else groups


def _flag_outliers(rows: pl.DataFrame) -> pl.DataFrame:
    size, deviation = pl.col("amount").abs().log1p(), pl.col("deviation")
    rows = rows.with_columns(deviation=size - size.median().over(COUNTERPARTY_KEY))
    limit = (OUTLIER_MADS * deviation.abs().median().over(COUNTERPARTY_KEY)).clip(lower_bound=math.log(OUTLIER_RATIO))
    is_unusual = (deviation.abs() > limit) & (pl.len().over(COUNTERPARTY_KEY) >= OUTLIER_MIN_ROWS)
    return rows.with_columns(unusual=pl.when(is_unusual).then(deviation.sign()).otherwise(0).cast(pl.Int8))
