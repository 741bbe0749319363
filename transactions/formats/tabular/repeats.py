"""Finding rows that a table lists twice, because somebody pasted overlapping exports together or copied a sheet.

Two identical payments on one day are ordinary, so only a repeat of several days' rows counts.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import polars as pl

from transactions.formats.reading import ACCOUNT_KEY, Reading, Skip

LEAST_AMOUNTS = 3
# Two dormant accounts in one file may share a few fees, but not so many different amounts.
SURE_AMOUNTS = 6
# Nobody assembles a longer table by hand.
HAND_MADE_ROWS = 50_000
_MOST_COPIES = 6
_CONTENT = ("date", "amount", "description", "balance", "external_id", "bank_id", *ACCOUNT_KEY)

Content = tuple[Any, ...]  # Its date and amount come first.


def without_repeated_runs(rows: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    """`rows`, which are in the file's order, less each run that copies an earlier one. `reading` is told of them."""
    if rows.height > HAND_MADE_ROWS or "customer" in rows.columns:
        return rows
    if rows.height - _content(rows).n_unique() < LEAST_AMOUNTS:
        return rows
    contents, lines, left_out = _content(rows).rows(), rows["line"], []
    for first, copy, length in _repeated_runs(contents):
        run = contents[copy : copy + length]
        if _spans_days(run, LEAST_AMOUNTS):
            left_out += lines[copy : copy + length].to_list()
            is_sure = _spans_days(run, SURE_AMOUNTS) or rows["balance"][copy : copy + length].count()
            note = reading.warnings.append if is_sure else reading.doubt
            note(
                f"Lines {lines[copy]} to {lines[copy + length - 1]} repeat lines {lines[first]} to "
                f"{lines[first + length - 1]}, and were left out."
            )
    reading.skipped += (Skip(line, "repeats an earlier line") for line in left_out)
    rows = rows.filter(~pl.col("line").is_in(left_out))
    reading.doubt(*_doubled_days(rows))
    return rows


def is_copied(rows: pl.DataFrame, source: pl.DataFrame) -> pl.Series:
    """Which of `rows` are copies from `source`. None is, unless it has all of theirs on the days between its ends."""
    if source.is_empty():
        return pl.repeat(False, rows.height, eager=True)
    unused, found = Counter(_content(source).rows()), []
    for content in _content(rows).rows():
        found.append(unused[content] > 0)
        unused[content] -= 1
    copied = pl.Series(found, dtype=pl.Boolean)
    is_inside = rows["date"].is_between(source["date"].min(), source["date"].max(), closed="none")
    is_copy = _spans_days(_content(rows.filter(copied)).rows(), LEAST_AMOUNTS) and copied.filter(is_inside).all()
    return copied & is_copy


def _content(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(name for name in _CONTENT if name in rows.columns)


def _spans_days(contents: list[Content], amounts: int) -> bool:
    return len({row[0] for row in contents}) > 1 and len({row[1] for row in contents}) >= amounts


def _repeated_runs(contents: list[Content]) -> Iterator[tuple[int, int, int]]:
    """Where each run first started, where its copy starts, and its length."""
    places: dict[Content, list[int]] = defaultdict(list)
    for at, content in enumerate(contents):
        places[content].append(at)

    def common(first: int, copy: int) -> int:
        most = min(copy - first, len(contents) - copy)
        return next((step for step in range(most) if contents[first + step] != contents[copy + step]), most)

    at = 0
    while at < len(contents):
        earlier = (first for first in places[contents[at]][:_MOST_COPIES] if first < at)
        length, first = max(((common(first, at), first) for first in earlier), default=(0, 0))
        if length:
            yield first, at, length
        at += length or 1


def _doubled_days(rows: pl.DataFrame) -> Iterator[str]:
    """A warning if pasted exports were then sorted, which leaves nothing to tell copies from twins."""
    counts = Counter(_content(rows).rows())
    with_singles = {content[0] for content, count in counts.items() if count == 1}
    by_date = sorted(counts, key=lambda content: content[0])
    for has_singles, group in groupby(by_date, key=lambda content: content[0] in with_singles):
        if not has_singles and _spans_days(stretch := list(group), SURE_AMOUNTS):
            yield (
                f"Every row from {stretch[0][0]} to {stretch[-1][0]} is listed twice or more, and all were read. "
                "If exports were pasted together, send each by itself."
            )
            return
