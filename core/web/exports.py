"""CSV and XLSX downloads, written in constant memory and escaped against spreadsheet formula injection."""

import csv
import io
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Any

import polars as pl
import xlsxwriter
from django.db.models import QuerySet
from django.http import FileResponse, StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from core import money
from core.errors import InputError

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
MAX_SHEET_ROWS = 1_048_575
Rows = Iterable[Sequence[Any]]


@dataclass(frozen=True)
class Export:
    """An export's definition. `columns` maps headings to lookups, and the headings in `amounts` hold cents.

    `formats` gives a function for each other heading whose values are not written as they are stored.
    """

    name: str
    columns: dict[str, str]
    amounts: set[str] = field(default_factory=set)
    formats: dict[str, Callable[[Any], Any]] = field(default_factory=dict)

    @property
    def headings(self) -> list[str]:
        return list(self.columns)

    def rows(self, queryset: QuerySet[Any]) -> Iterator[Sequence[Any]]:
        formats = dict.fromkeys(self.amounts, money.to_decimal) | self.formats
        formatted = [(position, formats[name]) for position, name in enumerate(self.columns) if name in formats]
        for values in queryset.prefetch_related(None).values_list(*self.columns.values()).iterator(chunk_size=5000):
            row = list(values)
            for position, written in formatted:
                row[position] = None if row[position] is None else written(row[position])
            yield row

    def csv_lines(self, queryset: QuerySet[Any]) -> Iterator[str]:
        return _csv_lines(self.rows(queryset))

    def response(self, queryset: QuerySet[Any], extension: str) -> StreamingHttpResponse:
        if extension == "csv":
            return _csv_download(self.name, self.headings, self.csv_lines(queryset))
        if extension != "xlsx":
            raise InputError("An export is csv or xlsx.")
        if queryset[MAX_SHEET_ROWS:].exists():
            raise InputError(f"A spreadsheet holds {MAX_SHEET_ROWS:,} rows. Narrow the filter, or export CSV.")
        return xlsx_response(self.name, {self.name: (self.headings, self.rows(queryset))})


def escape_formula(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def escape_formulas(column: pl.Expr) -> pl.Expr:
    """`escape_formula` for a Polars column."""
    return pl.when(column.str.head(1).is_in(FORMULA_STARTS)).then("'" + column).otherwise(column)


def unescape_formulas(column: pl.Expr) -> pl.Expr:
    """Remove the apostrophes that `escape_formula` added, when an export is read back."""
    is_guarded = column.str.starts_with("'") & column.str.slice(1, 1).is_in(FORMULA_STARTS)
    return pl.when(is_guarded).then(column.str.slice(1)).otherwise(column)


def csv_response(name: str, headings: Sequence[str], rows: Rows) -> StreamingHttpResponse:
    return _csv_download(name, headings, _csv_lines(rows))


def _csv_lines(rows: Rows) -> Iterator[str]:
    remaining = iter(rows)
    while batch := list(islice(remaining, 2000)):
        text = io.StringIO()
        csv.writer(text).writerows(map(escape_formula, row) for row in batch)
        yield text.getvalue()


def _csv_download(name: str, headings: Sequence[str], lines: Iterator[str]) -> StreamingHttpResponse:
    def chunks() -> Iterator[str]:
        yield "\N{BYTE ORDER MARK}"  # Without it, Excel does not read UTF-8.
        yield from _csv_lines([headings])
        yield from lines

    disposition = str(content_disposition_header(as_attachment=True, filename=f"{name}.csv"))
    return StreamingHttpResponse(
        chunks(), content_type="text/csv; charset=utf-8", headers={"Content-Disposition": disposition}
    )


def xlsx_response(name: str, sheets: dict[str, tuple[Sequence[str], Rows]]) -> FileResponse:
    """A workbook with a sheet for each title in `sheets`, which gives its headings and rows."""
    file = tempfile.TemporaryFile()  # noqa: SIM115  # The response closes it.
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(file, options) as workbook:
        bold = workbook.add_format({"bold": True})
        for title, (headings, rows) in sheets.items():
            sheet = workbook.add_worksheet(title)
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(headings) - 1, 18)
            # Left to itself, `write` turns "=..." and "{=...}" into formulas, and addresses into links.
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
            sheet.write_row(0, 0, headings, bold)
            for number, row in enumerate(rows, start=1):
                sheet.write_row(number, 0, map(_cell, row))
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{name}.xlsx")


def _cell(value: Any) -> Any:
    if isinstance(value, datetime):
        return timezone.make_naive(value)
    return str(value) if isinstance(value, dict | list) else value
