"""Ordering new rows among the stored rows of their day. By id alone, an earlier export's rows would come last."""

import math

import polars as pl

from transactions.imports.dedupe import DAY, DedupeResult


def with_places(found: DedupeResult, incoming: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """`found.new` with a `place`: a sort key between the `order` of the two stored rows around it.

    It is null for a row that follows every stored row of its day. `stored` is sorted by date and `order`.
    """
    order, following = pl.col("order"), pl.col("following")
    stored = stored.join(found.new, on=DAY, how="semi", maintain_order="left").select(
        *(*DAY, "id", "order"),
        opening=pl.col("balance") - pl.col("amount"),
        below=order.shift().over(DAY).fill_null(order - 1),
        above=order.shift(-1).over(DAY).fill_null(math.inf),
    )
    if stored.is_empty():
        return found.new.with_columns(place=pl.lit(None, pl.Float64))
    day = pl.col("date")
    days = stored.group_by(DAY).agg(earliest=order.first())
    rows = (
        incoming.with_columns(ends_the_file=((day == day.max()) & (day > day.min())).over("account_id"))
        .join(days, on=DAY, maintain_order="left")
        .join(found.pairs.join(stored.select("id", "order", "above"), on="id"), on="row", how="left")
        .sort("row")
        .with_columns(opening=pl.col("balance").last().over(DAY))
        .join(stored.group_by(*DAY, "opening").agg(resumes=order.first()), on=[*DAY, "opening"], how="left")
        .sort("row")
    )
    rows = rows.with_columns(
        following=pl.coalesce(
            order.backward_fill().over(DAY),  # The next row of the file that is already stored.
            pl.col("above").forward_fill().over(DAY),
            pl.when("ends_the_file").then("earliest"),  # An export holds the start of its last day.
            "resumes",  # The stored row that opens on the balance which the file's day closes on.
        )
    )
    gaps = stored.select("below", "account_id", "date", following="order")
    placed = rows.filter(pl.col("id").is_null()).join(gaps, on=[*DAY, "following"], maintain_order="left")
    share = ((pl.int_range(pl.len()) + 1) / (pl.len() + 1)).over(*DAY, "following")
    places = placed.select("row", place=pl.col("below") + (following - pl.col("below")) * share)
    return found.new.join(places, on="row", how="left", maintain_order="left")
