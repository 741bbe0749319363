"""Any table as people save it, with typed columns: loans, outcomes, registers, predictions."""

import re
from collections import Counter
from collections.abc import Collection

import polars as pl

from transactions.formats import limits
from transactions.formats.amounts import is_amount, proven_mark, read_amounts
from transactions.formats.dates import is_date, read_dates, unreadable_date
from transactions.formats.reading import DateOrder, Options, ReadError
from transactions.formats.tabular.grid import Record, cell, is_empty_line, read_grid
from transactions.formats.tabular.sheets import is_workbook, read_sheets
from transactions.formats.tabular.table import table_under, top_lines
from transactions.formats.text import fold, unpack

_MISSING = ["NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "#N/A", "?", "-"]
_SAMPLE = 200


def any_grid(data: bytes, *, max_lines: int = limits.FILE_LINES, max_bytes: int = limits.FILE_BYTES) -> pl.DataFrame:
    """The cells of delimited text, or of a workbook's longest sheet."""
    data = unpack(data, ceiling=max_bytes)
    if is_workbook(data):
        return max(read_sheets(data).values(), key=len)
    return read_grid(data, max_lines=max_lines)


def read_table(
    data: bytes,
    *,
    required: Collection[str] = (),
    optional: Collection[str] = (),
    text: Collection[str] = (),
    date_order: DateOrder | None = None,
) -> pl.DataFrame:
    """`line`, then each column as Int64, Float64, Date or String. Empty lines are left out, and empty cells are null.

    A heading that matches a name in `required`, `optional` or `text`, whatever its case and punctuation, takes that
    name; others keep their own. Columns in `text`, such as ids, stay strings.
    """
    grid = any_grid(data, max_lines=limits.EXTRACT_LINES, max_bytes=limits.EXTRACT_BYTES)
    wanted = {_key(name): name for name in (*required, *optional, *text)}
    table = table_under(grid, _header(top_lines(grid), {_key(name) for name in required}))
    body = table.body.filter(~is_empty_line())

    columns = {"line": body["line"]}
    for at, heading in enumerate(table.headers):
        texts = body.select(cell(at)).to_series()
        if not heading and texts.null_count() == len(texts):
            continue
        name = wanted.get(_key(heading), heading or f"column_{at + 1}")
        while name in columns:
            name += "_"
        columns[name] = texts if name in text else _typed(texts, body["line"], Options(date_order=date_order))
    if missing := [name for name in required if name not in columns]:
        raise ReadError(f"the header has no {' or '.join(missing)} column.", table.header_line)
    return pl.DataFrame(columns)


def _key(name: str) -> str:
    return fold(name).replace(" ", "")


def _header(top: list[Record], required: set[str]) -> Record:
    """The first line with the required names, or else the first that is about as full as the lines of the table."""
    if required and (named := next((r for r in top if required <= set(map(_key, r[1]))), None)):
        return named
    reach = [max(at for at, text in enumerate(cells) if text or not at) + 1 for _, cells in top]
    usual = Counter(reach[::-1]).most_common(1)[0][0]
    return next((record for record in top if sum(map(bool, record[1])) >= max(usual - 1, min(usual, 2))), top[0])


def _typed(texts: pl.Series, lines: pl.Series, options: Options) -> pl.Series:
    values = texts.replace(_MISSING, None)
    sample = values.drop_nulls().head(_SAMPLE).to_list()
    if not sample:
        return texts
    if all(is_amount(value) or re.fullmatch(r"-?\d(\.\d+)?[eE][-+]?\d+", value) for value in sample):
        numbers = _numbers(values)
        return texts if numbers is None else numbers
    if sum(is_date(value) and not is_amount(value) for value in sample) < 0.9 * len(sample):
        return texts
    column = read_dates(values, options)
    for at in (column.dates.is_null() & values.is_not_null()).arg_true().head(1):
        raise unreadable_date(values[at], column.order, lines[at])
    return column.dates


def _numbers(texts: pl.Series) -> pl.Series | None:
    """None where any value is not a number, or is a code with leading zeros or spaces between its digits."""
    if texts.str.contains(r"^0[0-9]+$|^[0-9]{19,}$|^[0-9]{2}( [0-9]{3}){3}$").any():
        return None
    mark = proven_mark([texts]) or "."
    plain = texts if mark == "." else texts.str.replace(".", "\0", literal=True).str.replace(",", ".", literal=True)
    if (whole := plain.cast(pl.Int64, strict=False)).null_count() == texts.null_count():
        return whole
    numbers = plain.cast(pl.Float64, strict=False)
    if numbers.null_count() > texts.null_count():
        numbers = numbers.fill_null(read_amounts(texts, mark, rounded=True)["cents"] / 100)
    return numbers if numbers.null_count() == texts.null_count() else None
