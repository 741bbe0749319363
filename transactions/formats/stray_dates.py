"""Finding a mistyped or misread year. One such row stretches a statement's period, and thins every yearly figure."""

from datetime import date, timedelta
from itertools import pairwise

import polars as pl

from transactions.formats.reading import ReadError, Reading

MAX_STRAYS = 3
FEWEST_ROWS = 10  # With fewer, the account is so quiet that a long pause is ordinary.
LONG_PAUSE = timedelta(days=366)
PAUSE_INTO_FUTURE = timedelta(days=62)  # Longer than a bank dates any payment ahead.


def check_stray_dates(reading: Reading) -> None:
    """Put the reading in doubt if its first or last few rows lie far from the rest, or if it runs far into the future.

    A table, which its sender can correct, is refused if those few are in the future.
    """
    dates, today = reading.rows["date"], date.today()  # noqa: DTZ011
    if (ahead := (dates > today + PAUSE_INTO_FUTURE).sum()) > MAX_STRAYS:
        reading.doubt(f"{ahead:,} rows are dated months into the future. Check their year, and that it is no forecast.")
        return
    first, last = dates.bottom_k(MAX_STRAYS + 1).sort(), dates.top_k(MAX_STRAYS + 1).sort(descending=True)
    for outermost in (last.to_list(), first.to_list()):
        for stray, neighbour in pairwise(outermost):
            is_future = stray - max(neighbour, today) > PAUSE_INTO_FUTURE
            if is_future or (abs(stray - neighbour) > LONG_PAUSE and len(dates) >= FEWEST_ROWS):
                _report(reading, stray, is_future=is_future)
                break


def _report(reading: Reading, stray: date, *, is_future: bool) -> None:
    line, day = reading.rows.filter(pl.col("date") == stray)["line"][0], f"{stray.day} {stray:%b %Y}"
    if is_future and reading.layout and reading.source is None and not reading.in_doubt:
        raise ReadError(f"{day} is in the future. Correct the date, and send the file again.", line)
    where = "in the future" if is_future else "more than a year from the other rows"
    reading.doubt(f"Line {line} is dated {day}, which is {where}. Check its year.")
