"""`casemanager read`: a JSON line for each statement file."""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import click
import polars as pl

from casemanager.commands.files import date_order_option, files_argument, password_option
from casemanager.commands.sources import InputFile, for_each_statement
from core.money import text_column
from transactions.formats.limits import MB
from transactions.formats.reading import DateOrder, Reading


@click.command()
@files_argument
@date_order_option
@password_option
def command(files: tuple[Path, ...], date_order: DateOrder | None, passwords: tuple[str, ...]) -> None:
    """Print the transactions in statement files, as one JSON line for each, even in a zip or a mail."""
    output = sys.stdout.buffer

    def print_line(source: InputFile) -> None:
        # A large file can fail in its last part, so nothing is printed until all of it has been read.
        with SpooledTemporaryFile(max_size=16 * MB) as line:
            _write_line(source.path, source.read_in_parts(date_order, passwords), line)
            line.seek(0)
            shutil.copyfileobj(line, output, MB)
        output.flush()

    failed = False
    for path, error in for_each_statement(files, passwords, print_line):
        failed = True
        click.echo(str(error), err=True)
        output.write(json.dumps({"file": str(path), "error": str(error).removeprefix(f"{path}: ")}).encode() + b"\n")
        output.flush()
    sys.exit(int(failed))


def _write_line(path: Path, parts: Iterator[Reading], line: IO[bytes]) -> None:
    skipped, warnings, separator = [], [], b""
    for number, part in enumerate(parts):
        if number == 0:
            head = {"file": str(path), "format": part.format, "holders": part.holders}
            line.write(json.dumps(head)[:-1].encode() + b', "transactions": [')
        for rows in _printed(part.rows).iter_slices(200_000):
            line.write(separator + rows.write_json()[1:-1].encode())
            separator = b","
        skipped += part.skipped
        warnings += part.warnings
    rest = {"skipped": [skip._asdict() for skip in sorted(skipped)], "warnings": list(dict.fromkeys(warnings))}
    line.write(b"], " + json.dumps(rest)[1:].encode() + b"\n")


def _printed(rows: pl.DataFrame) -> pl.DataFrame:
    customer = ["customer"] if rows["customer"].null_count() < rows.height else []
    return rows.select(
        "line", *customer, "account", "date", "amount", "currency", "description", "balance"
    ).with_columns(text_column(pl.col("amount", "balance")))
