"""A statement from a workbook, whose transactions may be on any sheet or on several."""

from dataclasses import replace
from itertools import combinations

import polars as pl

from core.text import fold_words
from transactions.formats.amounts import is_amount
from transactions.formats.finalise import finalise_reading
from transactions.formats.reading import ColumnsInDoubt, Options, ReadError, Reading, Skip
from transactions.formats.tabular.cells import FileConventions
from transactions.formats.tabular.grid import is_empty_line
from transactions.formats.tabular.other_documents import refusal_as_other_document
from transactions.formats.tabular.repeats import HAND_MADE_ROWS, is_copied
from transactions.formats.tabular.sections import with_section_accounts
from transactions.formats.tabular.sheets import read_sheets, workbook_format
from transactions.formats.tabular.statement import read_statement
from transactions.formats.tabular.table import Table, find_table, is_transaction

_MOST_ON_A_COVER = 4
_MOST_COMPARED = 60


def read(data: bytes, options: Options) -> Reading:
    format_name = workbook_format(data)
    grids = read_sheets(data)
    tables = {name: find_table(grid) for name, grid in grids.items() if grid.filter(~is_empty_line()).height}
    if not tables:
        raise ReadError("The file is empty.")
    refusals = {name: refusal for name, table in tables.items() if (refusal := refusal_as_other_document(table))}
    tables = {name: table for name, table in tables.items() if name not in refusals}
    if refusals and not any(map(_may_hold_transactions, tables.values())):
        raise next(iter(refusals.values()))
    # A cover or summary sheet may hold a date and a sum too, so only the sheets like the longest are read.
    main = max(tables.values(), key=lambda table: (table.has_known_header, table.transaction_count))
    shape = main.layout({}).signature
    chosen = {name: table for name, table in tables.items() if table.layout({}).signature == shape}
    reading = _read_together(chosen, format_name, options)
    for name in (name for name in tables if name not in chosen):
        note = reading.doubt if _may_hold_transactions(tables[name]) else reading.warnings.append
        note(f"The sheet {name!r} has other columns, and was not read.")
    reading.warnings += (f"The sheet {name!r} was not read. {refusal}" for name, refusal in refusals.items())
    return reading


def _may_hold_transactions(table: Table) -> bool:
    if table.has_known_header:
        return True
    rows = list(filter(is_transaction, table.sample))
    return len(rows) > _MOST_ON_A_COVER and not _totals_by_month(table.headers, rows)


def _totals_by_month(headers: list[str], rows: list[list[str]]) -> bool:
    """Whether each row is a different month, with nothing else but figures."""
    names = [fold_words(name[:80]) for name in headers]
    if "month" not in names:
        return False
    at = names.index("month")
    others = (text for row in rows for text in row[:at] + row[at + 1 :] if text)
    return len({row[at] for row in rows}) == len(rows) and all(map(is_amount, others))


def _read_together(tables: dict[str, Table], format_name: str, options: Options) -> Reading:
    if len(tables) == 1:
        return read_statement(next(iter(tables.values())), format_name, options, FileConventions())
    readings = _read_each(tables, format_name, options)
    if proven := next((r.date_order for r in readings.values() if r.date_order and not r.in_doubt), None):
        readings = _read_each(tables, format_name, replace(options, date_order=proven))

    first = next(iter(readings.values()))
    _drop_copies(readings)
    rows = pl.concat(r.rows for r in readings.values())
    merged = Reading(format_name, rows, date_order=first.date_order, layout=first.layout)
    for name, reading in readings.items():
        merged.skipped += (skip._replace(reason=f"{skip.reason} (sheet {name})") for skip in reading.skipped)
        merged.warnings += (f"Sheet {name!r}: {warning}" for warning in reading.warnings)
        merged.in_doubt |= reading.in_doubt
    if not rows["account"].count():
        sheets = pl.Series([name for name, reading in readings.items() for _ in range(reading.rows.height)])
        merged.rows = with_section_accounts(rows, sheets, merged)
    finalise_reading(merged, [], options)
    if not (merged.reconciled and all(r.reconciled or r.rows.height < 2 for r in readings.values())):
        merged.doubt(f"The sheets {', '.join(map(repr, readings))} were all read. Check that none repeats another.")
    return merged


def _drop_copies(readings: dict[str, Reading]) -> None:
    """Leave out the rows that a sheet copies from a longer one, as a filtered view or an overlapping export does."""
    if len(readings) > _MOST_COMPARED or sum(r.rows.height for r in readings.values()) > HAND_MADE_ROWS:
        return
    names = sorted(readings, key=lambda name: -readings[name].rows.height)
    for source, name in combinations(names, 2):
        reading = readings[name]
        if (copied := is_copied(reading.rows, readings[source].rows)).any():
            if copied.all():  # What seemed odd about a filtered view no longer matters.
                reading.warnings, reading.in_doubt = [], False
            reading.skipped += (Skip(line, "repeats another sheet") for line in reading.rows["line"].filter(copied))
            reading.warnings.append(f"{copied.sum():,} rows repeat those of {source!r}, and were left out.")
            reading.rows = reading.rows.filter(~copied)


def _read_each(tables: dict[str, Table], format_name: str, options: Options) -> dict[str, Reading]:
    conventions, readings = FileConventions(), {}
    for name, table in tables.items():
        try:
            readings[name] = read_statement(table, format_name, options, conventions)
        except ColumnsInDoubt:
            raise
        except ReadError as error:
            raise ReadError(f"Sheet {name!r}: {error}") from None
    return readings
