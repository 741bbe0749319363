"""Any other JSON with a list of dated amounts, read as a table whose columns a person must confirm."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from transactions.formats import limits
from transactions.formats.amounts import is_amount
from transactions.formats.dates import is_date
from transactions.formats.finalise import standard_text
from transactions.formats.reading import Options, ReadError, Reading
from transactions.formats.tabular.cells import FileConventions
from transactions.formats.tabular.grid import from_records
from transactions.formats.tabular.statement import read_statement
from transactions.formats.tabular.table import table_under

Cells = dict[str, str]

# What the objects around a list say of every row in it.
_INHERITED = re.compile(r"account (number|no|id)|currency( code)?|bank name")
_SAMPLE_ROWS = 20
UNKNOWN = "The JSON is not an application document, and has no list of transactions with dates and amounts."


def from_json_table(document: Any, options: Options) -> Reading:
    """Lists in the same place, such as each account's, are one table. `line` counts its rows."""
    lists = defaultdict(list)
    for path, row in _rows_in(document, (), {}):
        lists[path].append(row)
    dated = {path: rows for path, rows in lists.items() if any(map(_has_date_and_amount, rows[:_SAMPLE_ROWS]))}
    if not dated:
        raise ReadError(UNKNOWN)
    # A report may also list daily balances, and repeat some rows deeper down, by category.
    named = [path for path in dated if path and "transaction" in path[-1].lower()]
    path = min(named, key=len) if named else max(dated, key=lambda path: len(dated[path]))
    names = list(dict.fromkeys(name for row in dated[path] for name in row))
    limits.at_most(len(names), limits.COLUMNS, "columns")
    lines = ((line, [row.get(name, "") for name in names]) for line, row in enumerate(dated[path], start=1))
    table = table_under(from_records([(0, names), *lines]), (0, names))
    reading = read_statement(table, "json", options, FileConventions())
    others = [".".join(other) for other in dated if other != path]
    left_out = f" Its other lists were left out, such as {others[0][:80]!r}." if others else ""
    if not options.mapping or others:
        reading.doubt(f"This JSON is of no known service, so check its columns, signs and units.{left_out}")
    return reading


def _rows_in(value: Any, path: tuple[str, ...], around: Cells) -> Iterator[tuple[tuple[str, ...], Cells]]:
    if isinstance(value, dict):
        around = around | {name: text for name, text in _cells(value) if _INHERITED.fullmatch(name)}
        for key, inner in value.items():
            yield from _rows_in(inner, (*path, _heading(key)), around)
    elif isinstance(value, list):
        for item in value:
            if isinstance(item, dict):
                yield path, around | dict(_cells(item))
            yield from _rows_in(item, path, around)


def _cells(value: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, inner in value.items():
        name = _heading(key)
        name = prefix if name in (prefix, "value") and prefix else f"{prefix} {name}".strip()
        if isinstance(inner, dict):
            yield from _cells(inner, name)
        elif inner is not None and not isinstance(inner, list):
            yield name, standard_text(str(inner).encode(errors="replace").decode())


def _heading(key: str) -> str:
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W_]+", key[:100])).lower()


def _has_date_and_amount(row: Cells) -> bool:
    dates = [name for name, text in row.items() if len(text) > 5 and is_date(text)]
    return any(is_amount(text) and any(other != name for other in dates) for name, text in row.items())
