"""A statement from a workbook, whose transactions may be on any sheet or on several."""

from dataclasses import replace

import polars as pl

from transactions.formats.finalise import finalise_reading
from transactions.formats.reading import ColumnsInDoubt, Options, ReadError, Reading
from transactions.formats.tabular.cells import FileConventions
from transactions.formats.tabular.grid import is_empty_line
from transactions.formats.tabular.sheets import read_sheets, workbook_format
from transactions.formats.tabular.statement import read_statement
from transactions.formats.tabular.table import Table, find_table, is_transaction

_MOST_ON_A_COVER = 4


def read(data: bytes, options: Options) -> Reading:
    format_name = workbook_format(data)
    grids = read_sheets(data)
    tables = {name: find_table(grid) for name, grid in grids.items() if grid.filter(~is_empty_line()).height}
    if not tables:
        raise ReadError("The file is empty.")
    # A cover or summary sheet may hold a date and a sum too, so only the sheets like the longest are read.
    main = max(tables.values(), key=lambda table: (table.has_known_header, table.transaction_count))
    shape = main.layout({}).signature
    chosen = {name: table for name, table in tables.items() if table.layout({}).signature == shape}
    reading = _read_together(chosen, format_name, options)
    for name in (name for name in tables if name not in chosen):
        note = reading.doubt if _may_hold_transactions(tables[name]) else reading.warnings.append
        note(f"The sheet {name!r} has other columns, and was not read.")
    return reading


def _may_hold_transactions(table: Table) -> bool:
    return table.has_known_header or sum(map(is_transaction, table.sample)) > _MOST_ON_A_COVER


def _read_together(tables: dict[str, Table], format_name: str, options: Options) -> Reading:
    if len(tables) == 1:
        return read_statement(next(iter(tables.values())), format_name, options, FileConventions())
    readings = _read_each(tables, format_name, options)
    if proven := next((r.date_order for r in readings.values() if r.date_order and not r.in_doubt), None):
        readings = _read_each(tables, format_name, replace(options, date_order=proven))

    first = next(iter(readings.values()))
    merged = Reading(
        format_name, pl.concat(r.rows for r in readings.values()), date_order=first.date_order, layout=first.layout
    )
    for name, reading in readings.items():
        merged.skipped += (skip._replace(reason=f"{skip.reason} (sheet {name})") for skip in reading.skipped)
        merged.warnings += (f"Sheet {name!r}: {warning}" for warning in reading.warnings)
    merged.doubt(f"The sheets {', '.join(map(repr, readings))} were all read. Check that none repeats another.")
    return finalise_reading(merged, [], options)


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
