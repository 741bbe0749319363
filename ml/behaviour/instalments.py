"""Equal payments at regular intervals, and the advance that came before them."""

import polars as pl

from ml.behaviour.series import SERIES, share_on_time

FEWEST_INSTALMENTS, LEAST_ON_TIME = 3, 0.6
# The first instalment follows its advance within one usual wait and this many days.
DAYS_OF_GRACE = 14
# An advance is repaid, without interest, over between this many days.
SHORTEST_TERM, LONGEST_TERM = 45, 3000
# A credit from another name is taken for the advance only if it is this rare and its size is this round.
MOST_ADVANCES, ADVANCE_ROUND_TO = 3, 100_00
LEAST_ADVANCE = 1000_00
DAYS_A_CUSTOMER = 10**8


def find_instalments(rows: pl.DataFrame) -> pl.DataFrame:
    """Each `customer`, `party` and `size` that was paid again and again on time, and any advance before it.

    `rows` are sorted by `day`. Returns the count of `instalments`, their usual `wait`, and the `advance_id`, `advance`
    and whether it came from the `same_party`.
    """
    day, wait = pl.col("day"), pl.col("wait")
    key = ["customer", "party", "size"]
    gap = day.diff()
    streams = (
        rows.filter(~pl.col("credit"), pl.len().over(*SERIES, "size") >= FEWEST_INSTALMENTS)
        .group_by(key, maintain_order=True)
        .agg(
            instalments=pl.len(),
            first=day.first(),
            wait=gap.median(),
            on_time=share_on_time(gap),
        )
        .filter(pl.col("on_time") >= LEAST_ON_TIME, wait > 0)
    )
    advances = rows.filter("credit", ~pl.col("leg"), pl.col("size") >= LEAST_ADVANCE).filter(
        pl.len().over(SERIES) <= MOST_ADVANCES
    )
    started = rows.group_by("customer").agg(start=day.min()).with_row_index("number")
    advances = advances.select("customer", advance_id="id", lender="party", advance="size", advanced="day")
    advances = advances.join(started, on="customer").drop("customer").sort("number", "advanced")
    delay, term = pl.col("first") - pl.col("advanced"), pl.col("advance") / pl.col("size") * wait
    same_party = pl.col("lender").str.split(" ").list.first() == pl.col("party").str.split(" ").list.first()
    # Each stream is paired only with the advances of the days before it, which are a range of the sorted ones.
    timeline = pl.lit(advances.select(_on_timeline(pl.col("advanced"))).to_series())
    earliest = timeline.search_sorted(_on_timeline(pl.col("first") - wait - DAYS_OF_GRACE), "left")
    latest = timeline.search_sorted(_on_timeline(pl.col("first")), "right")
    matches = (
        streams.join(started, on="customer")
        .filter(pl.col("first") - pl.col("start") > wait + 3)
        .with_columns(place=pl.int_ranges(earliest, latest, dtype=pl.get_index_type()))
        .explode("place")
        .join(advances.drop("number", "start").with_row_index("place"), on="place")
        .lazy()
        .filter(term.is_between(SHORTEST_TERM, LONGEST_TERM))
        .with_columns(same_party=same_party)
        .filter(pl.col("same_party") | (pl.col("advance") % ADVANCE_ROUND_TO == 0))
        .sort(~pl.col("same_party"), (delay - wait).abs(), "advance_id")
        .unique(key, keep="first", maintain_order=True)
        .select(*key, "advance_id", "advance", "same_party")
        .collect()
    )
    return streams.select(*key, "instalments", "wait").join(matches, on=key, how="left", maintain_order="left")


def _on_timeline(day: pl.Expr) -> pl.Expr:
    """One scale on which the customers' days follow each other, by the customer's `number`."""
    return pl.col("number").cast(pl.Float64) * DAYS_A_CUSTOMER + day
