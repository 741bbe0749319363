"""Reading any other table into typed columns, such as loans, outcomes, registers or predictions."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from operator import itemgetter

import polars as pl

from core.text import fold_words
from transactions.formats import limits
from transactions.formats.amounts import DecimalMark, detect_decimal_mark, is_amount, read_amounts
from transactions.formats.compression import unpack
from transactions.formats.dates import distinct_dates, is_date, read_dates, unreadable_date
from transactions.formats.finalise import standard_ids, standard_texts
from transactions.formats.reading import DateOrder, Options, ReadError
from transactions.formats.tabular.grid import Record, cell, cells_of, is_empty_line, read_grid
from transactions.formats.tabular.sheets import is_workbook, read_sheets
from transactions.formats.tabular.table import Table, table_under, top_lines

_MISSING = ["NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "#N/A", "?", "-"]
_EXPONENT = r"-?\d([.,]\d+)?[eE][-+]?\d+"
_SAMPLE = 200


def read_any_grid(data: bytes) -> pl.DataFrame:
    """The cells of delimited text, or of a workbook's longest sheet."""
    data = unpack(data, ceiling=limits.EXTRACT_BYTES)
    if is_workbook(data):
        return max(read_sheets(data).values(), key=len)
    return read_grid(data, max_lines=limits.EXTRACT_LINES)


def without_total(table: Table) -> Table:
    """The table without a last line that starts with "Total" and is emptier than the line above."""
    last = [(line, list(filter(None, cells))) for line, cells in cells_of(table.body.tail(50)) if any(cells)]
    if len(last) > 2:
        (_, above), (line, cells) = last[-2:]
        if fold_words(cells[0]) in ("total", "totals", "grand total") and len(cells) < len(above):
            return replace(table, body=table.body.filter(pl.col("line") < line))
    return table


def read_table(
    data: bytes,
    *,
    required: Collection[str] = (),
    optional: Collection[str] = (),
    text: Collection[str] = (),
    usual_order: DateOrder = "dmy",
) -> pl.DataFrame:
    """`line`, then each column as Int64, Float64, Date or String. Empty lines and a total are left out.

    A heading that matches a name in `required`, `optional` or `text`, whatever its case and punctuation, takes that
    name; others keep their own. Columns in `text`, such as ids, stay strings. A column that does not show its own
    decimal mark or date order takes that of the others, and failing that a point and `usual_order`.
    """
    wanted = {_key(name): name for name in (*required, *optional, *text)}
    grid = read_any_grid(data)
    table = table_under(grid, _header(top_lines(grid), {_key(name) for name in required}, set(wanted)))
    body = without_total(table).body.filter(~is_empty_line())
    if not any(table.headers[1:]):
        # In a table of one column, a comma is part of the value.
        body = body.select("line", pl.concat_str(pl.exclude("line"), separator=",", ignore_nulls=True))
    columns = {"line": body["line"]}
    for at, heading in enumerate(table.headers[: body.width - 1]):
        texts = body.select(cell(at)).to_series()
        if heading or texts.count():
            name = wanted.get(_key(heading), heading or f"column_{at + 1}")
            while name in columns:
                name += "_"
            columns[name] = standard_ids(standard_texts(texts)) if name in text else standard_texts(texts)
    if missing := [name for name in required if name not in columns]:
        raise ReadError(f"the header has no {' or '.join(missing)} column.", table.header_line)

    typed = {name: texts.replace(_MISSING, None) for name, texts in columns.items() if name not in ("line", *text)}
    dates = {name: values for name, values in typed.items() if _holds_dates(name, values)}
    columns |= _as_numbers(
        {name: values for name, values in typed.items() if name not in dates and _holds_numbers(values)}
    )
    other_dates = tuple(day for values in dates.values() for day in distinct_dates(values)[1])
    for name, values in dates.items():
        read = read_dates(values, Options(usual_order=usual_order), other_dates=other_dates)
        if (unreadable := (read.dates.is_null() & values.is_not_null()).arg_true()).is_empty():
            columns[name] = read.dates
        elif name in wanted.values():
            raise unreadable_date(values[unreadable[0]], read.order, body["line"][unreadable[0]])
    return pl.DataFrame(columns)


def _key(name: str) -> str:
    return fold_words(name).replace(" ", "")


def _header(top: list[Record], required: set[str], wanted: set[str]) -> Record:
    """The line with most of the names asked for, or else the first that is about as full as the lines of the table."""
    keys = [(set(map(_key, record[1])), record) for record in top]
    named = [(len(found & wanted), record) for found, record in keys if required <= found and found & wanted]
    if named:
        return max(named, key=itemgetter(0))[1]
    reach = [max(at for at, text in enumerate(cells) if text or not at) + 1 for _, cells in top]
    usual = Counter(reach[::-1]).most_common(1)[0][0]
    return next((record for record in top if sum(map(bool, record[1])) >= max(usual - 1, min(usual, 2))), top[0])


def _sample(values: pl.Series) -> list[str]:
    return values.drop_nulls().head(_SAMPLE).to_list()


def _holds_numbers(values: pl.Series) -> bool:
    """Codes with leading zeros, or with spaces between their digits as an ABN has, are not numbers."""
    sample = _sample(values)
    if not sample or not all(is_amount(value) or re.fullmatch(_EXPONENT, value) for value in sample):
        return False
    return not values.str.contains(r"^0[0-9]+$|^[0-9]{19,}$|^[0-9]{2}( [0-9]{3}){3}$").any()


def _holds_dates(name: str, values: pl.Series) -> bool:
    """46036 and 20260114 are dates only under a heading that says so."""
    sample, is_named = _sample(values), "date" in fold_words(name).split()
    return sum(is_date(value) and (is_named or not is_amount(value)) for value in sample) >= max(0.9 * len(sample), 1)


def _as_numbers(columns: dict[str, pl.Series]) -> dict[str, pl.Series]:
    """The columns in which every value is a number."""
    marks = {name: detect_decimal_mark([texts]) for name, texts in columns.items()}
    usual: DecimalMark = "," if set(marks.values()) - {None} == {","} else "."
    read = {name: _numbers(texts, marks[name] or usual) for name, texts in columns.items()}
    return {name: numbers for name, numbers in read.items() if numbers.count() == columns[name].count()}


def _numbers(texts: pl.Series, mark: DecimalMark) -> pl.Series:
    plain = texts if mark == "." else texts.str.replace(".", "\0", literal=True).str.replace(",", ".", literal=True)
    if (whole := plain.cast(pl.Int64, strict=False)).count() == texts.count():
        return whole
    numbers = plain.cast(pl.Float64, strict=False)
    if numbers.count() < texts.count():
        return numbers.fill_null(read_amounts(texts, mark, rounded=True)["cents"] / 100)
    return numbers
