"""Workbooks (XLSX, XLS, ODS) to grids of cells, after a check that they will fit in memory."""

import io
import re
import zipfile
import zlib
from datetime import date, datetime

import polars as pl
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from transactions.formats import limits
from transactions.formats.dates import read_dates
from transactions.formats.reading import Options, ReadError
from transactions.formats.tabular.grid import from_records

ZIP_MAGIC = b"PK\x03\x04"
XLS_MAGIC = b"\xd0\xcf\x11\xe0"
_DAMAGED = "The workbook is damaged, locked with a password, or not a spreadsheet. Save it again as XLSX or CSV."
_CONVERTED = r"^([0-9]{4})-([0-9]{2})-([0-9]{2})$"
_LEFT_AS_TEXT = r"^([0-9]{1,2})[-/.][0-9]{1,2}[-/.][0-9]{2,4}\b"
_CELL_PLACE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{0,3})([0-9]+)["']""")
_ODS_PART = re.compile(rb"<table:(?:covered-)?table(?:-(row|cell))?((?:\s[^<>]*)?)/?>")


def is_workbook(data: bytes) -> bool:
    return data.startswith((ZIP_MAGIC, XLS_MAGIC))


def workbook_format(data: bytes) -> str:
    return "xls" if data.startswith(XLS_MAGIC) else "ods" if b"opendocument" in data[:200] else "xlsx"


def read_sheets(data: bytes) -> dict[str, pl.DataFrame]:
    """The grid of each visible sheet. `line` is the row number that the spreadsheet shows."""
    limits.at_most_bytes(len(data), limits.DOCUMENT_BYTES, "for a workbook")
    if data.startswith(ZIP_MAGIC):
        _check_archive(data)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        grids = {
            sheet.name: _grid(workbook.get_sheet_by_name(sheet.name, load_merged_cells=False))
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    except (ReadError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # The library's panics are not Exceptions.
        raise ReadError(_DAMAGED) from None
    if not any(grid.height for grid in grids.values()):
        raise ReadError("The file is empty.")
    return grids


def _grid(sheet: CalamineSheet) -> pl.DataFrame:
    last_row, last_column = sheet.end or (0, 0)
    limits.at_most((last_row + 1) * (last_column + 1), limits.SHEET_CELLS, "cells in a sheet")
    rows = sheet.to_python(skip_empty_area=False)
    grid = from_records((line, [_text(value) for value in row]) for line, row in enumerate(rows, start=1))
    return grid.with_columns(map(_with_dates_as_typed, grid.drop("line")))


def _with_dates_as_typed(column: pl.Series) -> pl.Series:
    """Undo the damage when a spreadsheet opened day-first dates as month-first, or the reverse.

    It swaps the day and month wherever that gives a valid date, and leaves the other dates as text.
    """
    days = column.str.extract(_CONVERTED, 3).drop_nulls().cast(pl.Int64)
    firsts = column.str.extract(_LEFT_AS_TEXT).drop_nulls().cast(pl.Int64)
    if days.is_empty() or firsts.is_empty() or (days > 12).any():
        return column
    typed = column.str.replace(_CONVERTED, "$2/$3/$1" if (firsts > 12).all() else "$3/$2/$1")

    def total_jump(texts: pl.Series) -> int:
        return int(read_dates(texts, Options()).dates.drop_nulls().cast(pl.Int64).diff().abs().sum())

    return typed if total_jump(typed) < total_jump(column) else column


def _text(value: object) -> str:
    if isinstance(value, float):
        if value.is_integer() and abs(value) < 1e18:
            return str(int(value))
        # Fifteen digits are all that a spreadsheet keeps. A fourth decimal stops 1.125 being read as thousands.
        text = f"{value:.15g}" if abs(value) >= 1e-4 else "0"
        return text + "0" if re.search(r"\.\d{3}$", text) else text
    if isinstance(value, datetime):
        return value.date().isoformat()
    return value.isoformat() if isinstance(value, date) else str(value)


def _check_archive(data: bytes) -> None:
    """Refuse a workbook that would not fit in memory. A sheet is loaded as a full rectangle, up to its furthest
    cell."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            limit = limits.unpacked_limit(len(data), limits.FILE_BYTES)
            limits.at_most_bytes(sum(member.file_size for member in members), limit, "once unpacked")
            if not any(member.filename.lower().startswith(("xl/", "content.xml")) for member in members):
                raise ReadError("The file is a zip archive. Unzip it, and send the statements that it holds.")
            for member in members:
                if member.filename.lower().endswith(".xml"):
                    limits.at_most(_area(archive.read(member)), limits.SHEET_CELLS, "cells in a sheet")
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
        raise ReadError(_DAMAGED) from None


def _area(sheet: bytes) -> int:
    if b"table:table-row" in sheet:
        return _repeated_area(sheet)
    rows = columns = 0
    for letters, number in set(_CELL_PLACE.findall(sheet)) if b"sheetData" in sheet else ():
        if letters:
            rows = max(rows, int(number[:12]))
            columns = max(columns, sum(26**power * (letter & 31) for power, letter in enumerate(reversed(letters))))
    return rows * columns


def _repeated_area(sheet: bytes) -> int:
    """ODS may repeat any row or cell. Repeats of empty ones after the last value cost nothing."""
    rows = columns = height = width = 0
    for kind, attributes in _ODS_PART.findall(sheet):
        found = re.search(rb"-repeated\s*=\s*.(\d{1,12})", attributes)
        count = int(found[1]) if found else 1
        if kind == b"row":
            rows, columns = rows + count, 0
        elif kind == b"cell":
            columns += count
            if b"value" in attributes:
                height, width = max(height, rows), max(width, columns)
        else:
            rows = 0
    return height * width
