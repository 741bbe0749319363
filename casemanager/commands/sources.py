"""Going through the statements in the files that a command was given, and in the zips and mails among them."""

import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import click

from casemanager.commands.files import describe_doubt, errors_prefixed_with, open_seekable
from core.environment import default_currency, default_date_order, default_time_zone
from core.errors import InputError
from transactions.formats import limits
from transactions.formats.packs import PackMember, is_document, is_pack, open_pack
from transactions.formats.parts import read_in_parts
from transactions.formats.readers import read
from transactions.formats.reading import DateOrder, Reading


class InputFile(NamedTuple):
    """An open file. If it is a `member` of the zip or mail `pack`, its `path` is such as pack.zip/May.pdf."""

    path: Path
    file: IO[bytes]
    member: PackMember | None = None
    pack: "InputFile | None" = None

    def check(self) -> None:
        if self.member and self.member.error:
            raise self.member.error

    def read(self, date_order: DateOrder | None, passwords: tuple[str, ...], *, confirmed: bool) -> Reading:
        """Read it whole, and print its warnings. One that is in doubt must be `confirmed`."""
        self.check()
        limits.at_most_bytes(self.file.seek(0, io.SEEK_END), limits.FILE_BYTES)
        self.file.seek(0)
        reading = read(self.file.read(), passwords=passwords, **_read_options(date_order))
        if reading.in_doubt and not confirmed:
            raise InputError(describe_doubt(reading))
        for warning in reading.warnings:
            click.echo(f"{self.path}: {warning}", err=True)
        return reading

    def read_in_parts(self, date_order: DateOrder | None, passwords: tuple[str, ...]) -> Iterator[Reading]:
        self.check()
        return read_in_parts(self.file, passwords=passwords, **_read_options(date_order))


def for_each_statement(
    paths: Iterable[Path], passwords: tuple[str, ...], act: Callable[[InputFile], object]
) -> Iterator[tuple[Path, InputError]]:
    """Call `act` on each file, and yield the path and the error of each that it refuses.

    A pack's letters and the like are passed over with a note.
    """
    for path in paths:
        try:
            with open_seekable(path) as file:
                if is_pack(file):
                    yield from _for_each_member(InputFile(path, file), passwords, act)
                else:
                    act(InputFile(path, file))
        except InputError as error:
            yield path, error


def _for_each_member(
    pack: InputFile, passwords: tuple[str, ...], act: Callable[[InputFile], object]
) -> Iterator[tuple[Path, InputError]]:
    members, documents = open_pack(pack.file, passwords), 0
    for member in members:
        path = Path(f"{pack.path}/{member.name}")
        try:
            with errors_prefixed_with(path):
                try:
                    act(InputFile(path, io.BytesIO(member.data), member, pack))
                except InputError as error:
                    if not is_document(member.name, error):
                        raise
                    documents += 1
                    click.echo(f"{path}: passed over, as it is no statement.", err=True)
        except InputError as error:
            yield path, error
    if documents == len(members):
        raise InputError("None of its files is a statement.")


def _read_options(date_order: DateOrder | None) -> dict[str, Any]:
    return {
        "date_order": date_order,
        "usual_order": default_date_order(),
        "currency": default_currency(),
        "time_zone": default_time_zone(),
    }
