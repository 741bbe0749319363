"""Facts about each series: one customer's rows with one counterparty, in one direction."""

import polars as pl

SERIES = ["customer", "party", "credit"]
ROUND_TO = 50_00
# A series has begun or ended within the statements if this many of its usual waits, and days, are empty there.
WAITS_OF_SILENCE, DAYS_OF_SILENCE = 2, 21

_SIZE, _DAY = pl.col("size"), pl.col("day")


def share_on_time(gaps: pl.Expr) -> pl.Expr:
    """The share of the `gaps`, in days, that are within a fifth of their median, or within a weekend of it."""
    return ((gaps - gaps.median()).abs() <= (0.2 * gaps.median()).clip(lower_bound=2)).mean()


def describe_series(rows: pl.DataFrame) -> pl.DataFrame:
    """One row for each series. `rows` are sorted by `day`, and have `size` and whether they are a `leg`."""
    gap = _DAY.diff()
    by_day = rows.group_by(*SERIES, "day", maintain_order=True).agg().with_columns(gap=gap.over(SERIES))
    waits = by_day.group_by(SERIES).agg(wait=pl.col("gap").median(), on_time=share_on_time(pl.col("gap")))
    series = rows.group_by(SERIES, maintain_order=True).agg(
        pl.col("kind").first(),
        count=pl.len(),
        total=_SIZE.sum(),
        usual=_SIZE.median(),
        spread=(_SIZE.log() - _SIZE.log().median()).abs().median(),
        round_share=(_SIZE % ROUND_TO == 0).mean(),
        leg_share=pl.col("leg").mean(),
        unmoved=(_SIZE * ~pl.col("leg")).sum(),
        first=_DAY.min(),
        last=_DAY.max(),
    )
    series = series.join(waits, on=SERIES, maintain_order="left")
    other_way = series.select("customer", "party", ~pl.col("credit"), count_back="count", total_back="total")
    silence = (WAITS_OF_SILENCE * pl.col("wait")).clip(lower_bound=DAYS_OF_SILENCE)
    side, peers = ["customer", "credit"], ["customer", "credit", "kind"]
    unmoved = pl.col("unmoved")
    return series.join(other_way, on=SERIES, how="left", maintain_order="left").with_columns(
        pl.col("count_back", "total_back").fill_null(0),
        share=pl.col("total") / unmoved.sum().over(side).clip(1),
        peers=pl.len().over(peers) - 1,
        kind_share=unmoved.sum().over(peers) / unmoved.sum().over(side).clip(1),
        began=(pl.col("first") - pl.col("first").min().over("customer") > silence).fill_null(False),
        ended=(pl.col("last").max().over("customer") - pl.col("last") > silence).fill_null(False),
    )
