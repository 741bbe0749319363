"""Shared helpers for commands that read or write files."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import click
import polars as pl

from core.errors import InputError
from transactions.formats.dates import EITHER_ORDER
from transactions.formats.reading import PasswordNeeded, Reading

# Paths are not checked here, so that one missing file does not stop the others.
FILE = click.Path(path_type=Path, readable=False)
OUTPUT = click.Path(path_type=Path, dir_okay=False, writable=True, readable=False, allow_dash=True)
files_argument = click.argument("files", nargs=-1, required=True, type=FILE, metavar="FILE...")
date_order_option = click.option(
    "--date-order",
    type=click.Choice(["dmy", "mdy"], case_sensitive=False),
    help="Whether 01/02 is 1 February (dmy) or 2 January (mdy), for files that do not show it.",
)
password_option = click.option(
    "--password", "passwords", multiple=True, metavar="TEXT", help="Opens locked files. It may be given more than once."
)
confirmed_option = click.option(
    "--confirmed", is_flag=True, help="Go on with a file whose dates, columns or signs are in doubt, as it was read."
)
keep_option = click.option(
    "--keep",
    type=click.Choice(["stored", "file", "both"]),
    help="Where a file disagrees with earlier rows, keep those, or the file's, or both.",
)


def describe_doubt(reading: Reading) -> str:
    """What is in doubt, and the options that settle it."""
    is_of_dates = any(EITHER_ORDER in warning for warning in reading.warnings)
    advice = "Give --date-order, or check it" if is_of_dates else "Check it"
    return (
        f"{' '.join(reading.warnings)} {advice} with `casemanager read` and give --confirmed to go on as it was read."
    )


@contextmanager
def errors_prefixed_with(path: Path) -> Iterator[None]:
    """Put the file's name before any InputError raised inside, and turn a failure to open it into one."""
    try:
        yield
    except InputError as error:
        advice = " Give it with --password." if isinstance(error, PasswordNeeded) else ""
        raise InputError(f"{path}: {error}{advice}") from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: {error.strerror}.") from None


@contextmanager
def open_seekable(path: Path) -> Iterator[IO[bytes]]:
    """A file that can be read more than once, even if `path` is a pipe. Errors inside name it."""
    with errors_prefixed_with(path), path.open("rb") as file:
        if file.seekable():
            yield file
            return
        with TemporaryFile() as copy:
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            yield copy


def check_output(path: Path | None, *, inputs: Iterable[Path | None]) -> None:
    """Check early that `path` is in an existing folder and would not overwrite one of the `inputs`."""
    if path and not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}.")
    if path and path.is_file() and any(one and one.exists() and one.samefile(path) for one in inputs):
        raise InputError(f"{path} is one of the files to read, and would be overwritten.")


def write_predictions(path: Path, rows: pl.DataFrame, **options: Any) -> None:
    with click.open_file(path, "wb") as file:
        file.write(rows.write_csv(**options).encode())
