"""Which of a row's dates to compare. One export may date a row by its purchase, and another by its posting."""

import polars as pl

STATEMENT = ["account_id", "statement_id"]
# A row with only one date has it under every dating. The first is preferred.
DATINGS = {
    "own": pl.col("date"),
    "posting": pl.max_horizontal("date", "other_date"),
    "purchase": pl.min_horizontal("date", "other_date"),
    "utc": pl.coalesce("utc_date", "date"),
}


def choose_datings(incoming: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """For each stored statement that has rows of the file, the `dating` under which it has the most.

    That `is_unclear` if another dating pairs other rows, and leaves no more of the statement's rows unexplained.
    """
    same_format = pl.col("format").eq_missing(incoming["format"].first())
    # Exports that both give two dates in one format agree on which of them counts.
    two_dated = stored.filter(~same_format | pl.col("other_date").is_null())
    if not incoming["other_date"].count():
        two_dated = stored.filter(pl.col("other_date").is_not_null().any().over(STATEMENT))
    # Release 0.1.0 stored a feed's rows under their day in UTC, and with no `bank_id`.
    early = stored.filter(same_format, pl.col("bank_id").is_null()) if incoming["utc_date"].count() else stored.clear()
    open_to = {"posting": two_dated, "purchase": two_dated, "utc": early}
    if two_dated.is_empty() and early.is_empty():
        return stored.clear().select(*STATEMENT, dating=pl.lit("own"), is_unclear=False)
    scores = pl.concat(_scores(incoming, open_to.get(name, stored), name) for name in DATINGS)
    scores = scores.sort("matches", "missed", descending=[True, False], maintain_order=True)
    is_rival = (pl.col("missed") <= pl.col("missed").first()) & (pl.col("rows") != pl.col("rows").first())
    return scores.group_by(STATEMENT).agg(pl.col("dating").first(), is_unclear=is_rival.any())


def _scores(incoming: pl.DataFrame, stored: pl.DataFrame, dating: str) -> pl.DataFrame:
    """How many of each statement's rows the file has, a sum that shows which `rows`, and how many it has `missed`."""
    content, day = ["account_id", "date", "amount"], pl.col("date")
    ours, theirs = (rows.with_columns(date=DATINGS[dating]) for rows in (incoming, stored))
    matches = pl.min_horizontal("len", pl.col("ours").fill_null(0))
    return (
        theirs.group_by(*content, "statement_id")
        .len()
        .join(ours.group_by(content).agg(ours=pl.len(), row=pl.col("row").min().cast(pl.Int64)), on=content, how="left")
        .join(ours.group_by("account_id").agg(start=day.min(), end=day.max()), on="account_id")
        .group_by(STATEMENT)
        .agg(
            matches=matches.sum(),
            rows=(matches * (pl.col("row") + 1)).sum(),
            missed=(pl.col("len") - matches).filter(day.is_between("start", "end", closed="none")).sum(),
            dating=pl.lit(dating),
        )
    )


def redate_periods(periods: pl.DataFrame, rows: pl.DataFrame, dating: str) -> pl.DataFrame:
    """Move each period's `start` and `end` as far as `dating` moves the first and last of its `rows`."""
    keys, day, own = [key for key in STATEMENT if key in periods.columns], DATINGS[dating], pl.col("date")
    moves = rows.group_by(keys).agg(start_by=day.min() - own.min(), end_by=day.max() - own.max())
    return periods.join(moves, on=keys).select(
        *keys, *((pl.col(edge) + pl.col(f"{edge}_by")).cast(pl.Date) for edge in ("start", "end"))
    )
