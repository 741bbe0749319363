"""What every command that takes files shares: its arguments, and errors that name the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from ml.errors import InputError
from transactions.formats.parts import read_in_parts
from transactions.formats.readers import read
from transactions.formats.reading import Reading

# Paths are not checked here, so that one missing file does not stop the others.
FILE = click.Path(path_type=Path, readable=False)
files_argument = click.argument("files", nargs=-1, required=True, type=FILE, metavar="FILE...")
date_order_option = click.option(
    "--date-order",
    type=click.Choice(["dmy", "mdy"], case_sensitive=False),
    help="Whether 01/02 is 1 February (dmy) or 2 January (mdy), for files that do not show it.",
)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before any InputError raised inside, and turn a failure to open it into one."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: {error.strerror}.") from None


def read_path(path: Path, **choices: Any) -> Reading:
    """Read a statement file whole. `choices` are the keywords of `read`."""
    with naming(path):
        return read(path.read_bytes(), **choices)


def read_path_in_parts(path: Path, **choices: Any) -> Iterator[Reading]:
    with naming(path), path.open("rb") as file:
        yield from read_in_parts(file, **choices) if file.seekable() else [read(file.read(), **choices)]


def echo_warnings(path: Path, reading: Reading) -> None:
    for warning in reading.warnings:
        click.echo(f"{path}: {warning}", err=True)
