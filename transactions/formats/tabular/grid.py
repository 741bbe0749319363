"""Delimited text to a grid of cells: a `line` column, then one text column per field, null where empty."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import polars as pl

from transactions.formats import limits
from transactions.formats.amounts import is_amount
from transactions.formats.dates import is_date
from transactions.formats.encoding import decode
from transactions.formats.reading import ReadError
from transactions.formats.tabular.aligned import aligned_rows, split_at_gaps

Record = tuple[int, list[str]]

ALIGNED = "  "
_SEPARATORS = ("\t", ";", ",", "|", "~", "^", ALIGNED)
_WHOLLY_QUOTED = re.compile(r'(?=(?:[^,;\t]*+[,;\t]){2})"(?:[^"]|"")*+"')
_SAMPLE_LINES = 200
_POLARS_FROM_CHARS = 100_000


def read_grid(data: bytes, *, max_lines: int = limits.FILE_LINES) -> pl.DataFrame:
    check_lines(data, max_lines)
    text = decode(data)
    if text.startswith('"') and all(_WHOLLY_QUOTED.fullmatch(line) for line in _sample(text) if line):
        # A spreadsheet that opened the file as one column saves each line as one quoted cell.
        text = re.sub(r'(?m)^"(.*)"$', lambda line: line[1].replace('""', '"'), text)
    return split(text, find_separator(text))


def check_lines(data: bytes, max_lines: int) -> None:
    window = limits.LINE_BYTES
    for start in range(0, len(data) - window, window):
        if data.find(b"\n", start, start + window) < 0 and data.find(b"\r", start, start + window) < 0:
            limits.at_most_bytes(window + 1, window, "in one line")
    if len(data) > max_lines:
        limits.at_most(data.count(b"\n") or data.count(b"\r"), max_lines, "lines")


def _sample(text: str) -> list[str]:
    lines = (line for line in text[: limits.LINE_BYTES].split("\n", 20 * _SAMPLE_LINES)[:-1] if line.strip())
    return list(islice(lines, _SAMPLE_LINES)) + (
        [text[text.rfind("\n") + 1 :]] if len(text) < _POLARS_FROM_CHARS else []
    )


def find_separator(text: str) -> str:
    """The separator that isolates the most dates and amounts. Ties go to the one with the most even column count."""
    if declared := re.match(r'"?sep=([^\w\s"]|\t)"?\n', text, re.IGNORECASE):
        return declared[1]
    lines = [line[:5000] for line in _sample(text)]

    def fit(separator: str) -> tuple[int, int, int]:
        rows = [cells for line in lines if len(cells := _cells(line, separator)) > 1]
        dated = sum(any(map(_is_written_date, row)) and any(map(is_amount, row)) for row in rows[:60])
        width, even = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
        # A comma inside "1,50" or a description splits every line too, so it must do better than the others.
        return dated, even - (separator == ALIGNED), 0 if separator in (",", ALIGNED) else width

    present = [separator for separator in _SEPARATORS if any(separator in line for line in lines)]
    return present[0] if len(present) == 1 else max(present, key=fit, default=",")


def _is_written_date(cell: str) -> bool:
    return len(cell.strip()) > 5 and is_date(cell) and (not is_amount(cell) or cell.strip().isdigit())


def _cells(line: str, separator: str) -> list[str]:
    if separator == ALIGNED:
        return split_at_gaps(line)
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True), [])


def split(text: str, separator: str, *, first_line: int = 1) -> pl.DataFrame:
    if separator == "\t" and '"' in text and (grid := _split_at_every_tab(text, first_line)) is not None:
        return grid
    if len(text) > _POLARS_FROM_CHARS and (grid := _split_with_polars(text, separator, first_line)) is not None:
        return grid
    return from_records(_records(text, separator, first_line), size=len(text))


def _split_at_every_tab(text: str, first_line: int) -> pl.DataFrame | None:
    """Tab-separated files seldom quote their cells. Where every line has the same tabs, a stray quote is just text."""
    tabs = text.partition("\n")[0].count("\t")
    if not tabs or text.count("\t") != tabs * (text.count("\n") + (not text.endswith("\n"))):
        return None
    if (grid := _split_with_polars(text, "\t", first_line, quote=None)) is None:
        return None
    texts = pl.exclude("line")
    unquoted = texts.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"', literal=True)
    return grid.with_columns(
        pl.when(texts.str.contains('^"(?:[^"]|"")*"$')).then(unquoted.replace("", None)).otherwise(texts)
    )


def _split_with_polars(text: str, separator: str, first_line: int, *, quote: str | None = '"') -> pl.DataFrame | None:
    """The grid of a large file whose every line is one well-quoted record; None for any other."""
    sample = _sample(text)
    if separator == ALIGNED or not separator.isascii() or any(f'{separator} "' in line for line in sample):
        return None
    width = max((len(_cells(line, separator) if quote else line.split(separator)) for line in sample), default=1)
    lines = text.count("\n") + (not text.endswith("\n"))
    _check_size(lines, width, len(text))
    names = [str(index) for index in range(width)]
    try:
        grid = pl.read_csv(
            f"{separator.join(names)}\n{text}".encode(), separator=separator, quote_char=quote, infer_schema=False
        )
    except pl.exceptions.PolarsError:
        return None
    if grid.height != lines:
        return None
    return grid.rechunk().select(pl.int_range(first_line, first_line + lines).alias("line"), pl.all())


def _check_size(lines: int, width: int, size: int) -> None:
    limits.at_most(width, limits.COLUMNS, "columns")
    limits.at_most(lines * width, max(limits.SHEET_CELLS, size), "cells")


def _records(text: str, separator: str, first_line: int) -> Iterator[Record]:
    lines = io.StringIO(text)
    if separator == ALIGNED:
        yield from enumerate(aligned_rows(lines), start=first_line)
        return
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            following = first_line + reader.line_num
            if following > line + 1:
                _check_quotes(cells, separator, line)
            yield line, cells
            line = following
    except csv.Error:
        raise ReadError("a cell is too long, or its quote is never closed.", line) from None


def _check_quotes(cells: list[str], separator: str, line: int) -> None:
    """A quoted cell may span lines, but if it holds whole rows then its quote was never closed."""
    for inner in (inner for cell in cells for inner in cell.split("\n")[1:]):
        held = inner.split(separator)
        if len(held) >= max(len(cells) - 1, 2) and any(map(_is_written_date, held)):
            raise ReadError("a quote opens here and is never closed.", line)


def from_records(records: Iterable[Record], *, size: int = 0) -> pl.DataFrame:
    """The grid of (line, cells) records, built in batches so that few Python strings are alive at once."""
    records = iter(records)
    batches = [pl.DataFrame(schema={"line": pl.Int64, "0": pl.String})]
    lines = widest = 0
    while batch := list(islice(records, 50_000)):
        width = max(len(cells) for _, cells in batch)
        lines, widest = lines + len(batch), max(widest, width)
        _check_size(lines, widest, size)
        columns = {
            str(index): pl.Series(
                [(index < len(cells) and cells[index]) or None for _, cells in batch], dtype=pl.String
            )
            for index in range(width)
        }
        batches.append(pl.DataFrame({"line": [line for line, _ in batch], **columns}))
    return pl.concat(batches, how="diagonal", rechunk=True)


def cell(index: int) -> pl.Expr:
    """A column's text without its padding, null where that leaves nothing."""
    text = pl.col(str(index)).str.strip_chars()
    return pl.when(text != "").then(text)


def cells_of(grid: pl.DataFrame) -> list[Record]:
    return [(line, [(text or "").strip() for text in cells]) for line, *cells in grid.iter_rows()]


def is_empty_line() -> pl.Expr:
    return pl.all_horizontal(pl.exclude("line").str.strip_chars(" \t\u00a0\x1a`").fill_null("") == "")
