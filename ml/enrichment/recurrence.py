"""How regularly a customer pays, or is paid by, each counterparty."""

import polars as pl

from ml.enrichment.cues import first_of
from ml.enrichment.vocabulary import Recurrence

SERIES = ("customer", "counterparty", "credit")
# The days between two rows of each cadence, allowing for weekends and holidays.
GAPS = {
    Recurrence.DAILY: (1, 4),
    Recurrence.WEEKLY: (5, 9),
    Recurrence.FORTNIGHTLY: (12, 16),
    Recurrence.MONTHLY: (26, 35),
    Recurrence.QUARTERLY: (80, 100),
    Recurrence.YEARLY: (350, 380),
}
REGULAR_SHARE = 0.65
FEWEST_DAYS = 3


def recurrence_of(rows: pl.DataFrame, history: pl.DataFrame | None) -> pl.Series:
    """Return each row's recurrence, from `history` and from the rows up to those of its `turn`, if they have one."""
    turn, key = pl.col("turn"), [*SERIES, "turn"]
    rows = rows.select(*SERIES, "date", turn=turn if "turn" in rows.columns else 0)
    known = rows
    if history is not None:
        known = pl.concat([rows, history.select(*SERIES, "date", turn=0)], how="vertical_relaxed")
    if rows["turn"].max():
        known = known.group_by(*SERIES, "date").agg(since=turn.min())
        known = known.join(rows.select(key).unique(), on=SERIES).filter(pl.col("since") <= turn)
    return rows.join(_recurrences(known, key), on=key, how="left", maintain_order="left")["recurrence"].fill_null("")


def _recurrences(rows: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    """Return the `recurrence` of each `key` that was seen on enough days."""
    gap = pl.col("gap")
    days = rows.filter(pl.col("counterparty") != "").group_by(key).agg(pl.col("date").cast(pl.Int32).unique().sort())
    gaps = (
        days.with_row_index("series")
        .explode("date")
        .with_columns(gap=pl.col("date").diff())
        .filter(pl.col("series") == pl.col("series").shift())
    )
    shares = gaps.group_by("series").agg(
        *(pl.col(column).first() for column in key),
        *(gap.is_between(*bounds).mean().alias(cadence) for cadence, bounds in GAPS.items()),
        days=pl.len() + 1,
    )
    enough = pl.col("days") >= FEWEST_DAYS
    rules = [
        ((pl.col(cadence) >= REGULAR_SHARE) & (enough | (cadence == Recurrence.YEARLY)), cadence) for cadence in GAPS
    ]
    return shares.select(*key, recurrence=first_of([*rules, (enough, Recurrence.IRREGULAR)]))
