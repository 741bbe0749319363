"""How regularly a customer pays, or is paid by, each counterparty."""

import polars as pl

from ml.enrichment.cues import first_of
from ml.enrichment.vocabulary import Recurrence

CREDIT = (pl.col("amount") > 0).fill_null(False)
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


def recurrence_of(rows: pl.DataFrame, history: pl.DataFrame | None = None) -> pl.Series:
    """Return each row's recurrence, from `rows` and `history`. Both need a customer, counterparty, date and amount."""
    frames = [rows] if history is None or history.is_empty() else [rows, history]
    known = [frame.select("customer", "counterparty", "date", credit=CREDIT) for frame in frames]
    found = _recurrences(pl.concat(known, how="vertical_relaxed"))
    return known[0].join(found, on=SERIES, how="left", maintain_order="left")["recurrence"].fill_null("")


def _recurrences(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the `recurrence` of each series that was seen on enough days."""
    gap = pl.col("gap")
    days = rows.filter(pl.col("counterparty") != "").group_by(SERIES).agg(pl.col("date").cast(pl.Int32).unique().sort())
    gaps = (
        days.with_row_index("series")
        .explode("date")
        .with_columns(gap=pl.col("date").diff())
        .filter(pl.col("series") == pl.col("series").shift())
    )
    shares = gaps.group_by("series").agg(
        *(pl.col(column).first() for column in SERIES),
        *(gap.is_between(*bounds).mean().alias(cadence) for cadence, bounds in GAPS.items()),
        days=pl.len() + 1,
    )
    enough = pl.col("days") >= FEWEST_DAYS
    rules = [
        ((pl.col(cadence) >= REGULAR_SHARE) & (enough | (cadence == Recurrence.YEARLY)), cadence) for cadence in GAPS
    ]
    return shares.select(*SERIES, recurrence=first_of([*rules, (enough, Recurrence.IRREGULAR)]))
