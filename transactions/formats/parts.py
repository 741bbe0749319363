"""Reading a lender's extract of any size in bounded memory, a group of whole customers at a time."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import polars as pl

from transactions.formats import limits
from transactions.formats.compression import gzip_errors, unpacked, unpacked_blocks
from transactions.formats.dates import distinct_dates
from transactions.formats.encoding import open_text
from transactions.formats.readers import TABLE_READER, read, recognise
from transactions.formats.reading import Options, ReadError, Reading
from transactions.formats.tables import read_any_grid
from transactions.formats.tabular.cells import FileConventions
from transactions.formats.tabular.columns import choose_columns
from transactions.formats.tabular.grid import cell, check_lines, find_separator, split
from transactions.formats.tabular.statement import read_statement
from transactions.formats.tabular.table import Table, find_table

PART_BYTES = 64 * limits.MB
_WHOLE_UP_TO = 2.5
_BUCKETS = 128
_CELL_LINES = 100


def read_in_parts(file: IO[bytes], *, part_bytes: int = PART_BYTES, **choices: Any) -> Iterator[Reading]:
    """Like `read`, for a seekable file: one Reading, or several for a large table of many customers or accounts.

    Each customer's rows are all in one part. Columns, date order, decimal mark and signs are the same in every part.
    A later part may still raise `ReadError`. The rows wait in a temporary folder of at most the file's size.
    """
    if top := _head_of_large_table(file, part_bytes):
        extract = _Extract(file, top, part_bytes, Options(**choices))
        if extract.group_column is not None:
            yield from extract.parts()
            return
    yield read(_read_whole(file), **choices)


def grids_in_parts(file: IO[bytes], *, part_bytes: int = PART_BYTES) -> Iterator[pl.DataFrame]:
    """Like `any_grid`, for a seekable file: one grid, or consecutive blocks of lines for a large delimited one."""
    if top := _head_of_large_table(file, part_bytes):
        yield from _grids(file, top, part_bytes)
    else:
        yield read_any_grid(_read_whole(file))


def _read_whole(file: IO[bytes]) -> bytes:
    limits.at_most_bytes(file.seek(0, io.SEEK_END), limits.FILE_BYTES)
    file.seek(0)
    return file.read()


def _head_of_large_table(file: IO[bytes], part_bytes: int) -> str | None:
    """The first lines of delimited text that is too large to read whole; None for any other file."""
    limits.at_most_bytes(file.seek(0, io.SEEK_END), limits.EXTRACT_BYTES)
    head = next(unpacked_blocks(file, ceiling=limits.EXTRACT_BYTES), b"")
    if not _is_large(file, part_bytes) or recognise(head) != TABLE_READER:
        return None
    check_lines(head + b" ", limits.EXTRACT_LINES)
    with _text_stream(file) as stream:
        return _next_block(stream, limits.MB // 2)  # Well within the sample that chose the encoding.


def _is_large(file: IO[bytes], part_bytes: int) -> bool:
    """It decompresses enough of the file to catch a decompression bomb before any rows are parsed."""
    size = lines = 0
    for block in unpacked_blocks(file, ceiling=limits.EXTRACT_BYTES):
        size, lines = size + len(block), lines + block.count(b"\n")
        if size > limits.UNPACKED_BYTES:
            break
    return size > _WHOLE_UP_TO * part_bytes or lines > limits.FILE_LINES


class _Extract:
    def __init__(self, file: IO[bytes], top: str, part_bytes: int, options: Options) -> None:
        self.grids, self.part_bytes, self.options = _grids(file, top, part_bytes), part_bytes, options
        self.table = find_table(split(top, find_separator(top)))
        self.mapping, self.doubts = choose_columns(self.table, options.mapping)
        self.group_column = self.mapping.get("customer", self.mapping.get("account"))

    def parts(self) -> Iterator[Reading]:
        with TemporaryDirectory() as name:
            folder = Path(name)
            dates, sizes = self._spill(folder)
            decisions = FileConventions(self.mapping, tuple(dates))
            table = self.table
            for buckets in _group_buckets(sizes, self.part_bytes):
                files = [path for bucket in buckets for path in folder.glob(f"{bucket}-*")]
                body = pl.concat(map(pl.read_ipc, files), how="diagonal", rechunk=True).sort("line")
                reading = read_statement(_with_body(table, body), "csv", self.options, decisions)
                reading.doubt(*self.doubts)
                yield reading
                table = replace(table, titles=table.titles.clear())

    def _spill(self, folder: Path) -> tuple[set[str], dict[int, int]]:
        """Write the rows to disk in buckets of whole customers. Returns the distinct date texts and each bucket's
        size."""
        dates: set[str] = set()
        sizes: dict[int, int] = {}
        start = self.table.header_line or self.table.titles.height
        bucket = cell(self.group_column or 0).forward_fill().hash() % _BUCKETS
        for number, grid in enumerate(self.grids):
            body = _with_body(self.table, grid.filter(pl.col("line") > start)).body
            dates.update(distinct_dates(body[str(self.mapping["date"])])[1])
            for (key,), rows in (
                body.with_columns(bucket=bucket).partition_by("bucket", as_dict=True, include_key=False).items()
            ):
                rows.write_ipc(folder / f"{key}-{number}", compression="lz4")
                sizes[key] = sizes.get(key, 0) + int(rows.estimated_size())
        return dates, sizes


def _grids(file: IO[bytes], top: str, part_bytes: int) -> Iterator[pl.DataFrame]:
    separator = find_separator(top)
    line, size = 1, 0
    with _text_stream(file) as stream:
        while block := _next_block(stream, part_bytes // 2, line=line):
            size += len(block)
            limits.at_most_bytes(size, limits.unpacked_limit(file.tell(), limits.EXTRACT_BYTES), "once unpacked")
            check_lines(block.encode(), limits.EXTRACT_LINES)
            yield split(block, separator, first_line=line)
            line += block.count("\n")
            limits.at_most(line, limits.EXTRACT_LINES, "lines")


@contextmanager
def _text_stream(file: IO[bytes]) -> Iterator[IO[str]]:
    """The file's text from its start. The file itself stays open afterwards."""
    with gzip_errors():
        stream = open_text(unpacked(file))
        try:
            yield stream
        finally:
            stream.detach()


def _next_block(stream: IO[str], size: int, *, line: int = 1) -> str:
    """About `size` characters from `line` on, ending at a line break that is not inside a quoted cell."""
    try:
        pieces = [stream.read(size), stream.readline(limits.LINE_BYTES)]
        quotes = sum(piece.count('"') for piece in pieces)
        while quotes % 2 and len(pieces) < _CELL_LINES:
            pieces.append(stream.readline(limits.LINE_BYTES))
            quotes += pieces[-1].count('"')
    except UnicodeError:
        raise ReadError("the text changes its encoding after this line. Save the file as UTF-8.", line) from None
    return "".join(pieces).removeprefix("\ufeff")


def _with_body(table: Table, body: pl.DataFrame) -> Table:
    """The same table with other rows, which may have more or fewer columns."""
    body = pl.concat([table.body.clear(), body], how="diagonal")
    return replace(table, headers=table.headers + [""] * (body.width - 1 - len(table.headers)), body=body)


def _group_buckets(sizes: dict[int, int], part_bytes: int) -> list[list[int]]:
    parts: list[list[int]] = []
    room = 0
    for bucket, size in sorted(sizes.items()):
        if size > room:
            parts.append([])
            room = part_bytes
        parts[-1].append(bucket)
        room -= size
    return parts
