"""Uploads that were never imported, and so have no owner yet. An erasure works out whose each one is."""

import io
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from itertools import chain
from typing import IO

import polars as pl
from django.core.files.storage import default_storage
from django.db.models import Q, QuerySet

from casemanager.privacy.name_matcher import NameMatcher
from casemanager.privacy.orphan_files import delete_orphans
from core.db import bulk
from core.db.batched_writes import Atomic
from core.errors import InputError
from lending.intake.inbox import delete_mails, files_of
from lending.intake.models import Mail
from transactions.formats.parts import grids_in_parts
from transactions.formats.reading import ReadError, Reading
from transactions.imports.read_uploads import UploadReader
from transactions.imports.removal import delete_statement
from transactions.ledger.models import Statement


class Ownership(Enum):
    THEIRS = auto()
    SOMEBODY_ELSES = auto()
    UNCLEAR = auto()


def unread_uploads() -> QuerySet[Statement]:
    stopped = Q(status=Statement.Status.WAITING) | Q(status=Statement.Status.IMPORTING, job__status="failed")
    return Statement.objects.filter(stopped, customer=None, coverages=None)


def discard_unread_uploads(names: NameMatcher, *, atomic: Atomic) -> tuple[int, list[int]]:
    """Delete those that are the customer's. Return their number, and the ids of those whose owner is unclear."""
    found = {statement: _ownership(statement, names) for statement in unread_uploads()}
    theirs = [statement for statement in found if found[statement] == Ownership.THEIRS]
    unclear = [statement.pk for statement in found if found[statement] == Ownership.UNCLEAR]
    for statement in theirs:
        delete_statement(statement, atomic=atomic)
    return len(theirs), unclear


def discard_mail(names: NameMatcher, *, atomic: Atomic) -> int:
    """Delete the mails that have joined no case, and that name the customer or may hold their statements."""
    unjoined = Mail.objects.filter(case=None)
    theirs = [mail.pk for mail in unjoined.iterator(chunk_size=100) if _is_about(mail, names)]
    with atomic():
        return delete_mails(unjoined.filter(pk__in=bulk.id_list(theirs)))


def _is_about(mail: Mail, names: NameMatcher) -> bool:
    if names.found_in("|".join([mail.sender, mail.subject, mail.text, mail.holder])):
        return True
    with suppress(InputError):  # It has just been accepted, or is past a limit and cannot be.
        for name, data, _ in files_of(mail, passwords=()):
            if _ownership_of(io.BytesIO(data), Statement(filename=name), names) != Ownership.SOMEBODY_ELSES:
                return True
    return False


def delete_orphan_uploads(names: NameMatcher, *, atomic: Atomic) -> None:
    """Delete orphan files. An interrupted upload that mentions the customer is deleted however recent it is."""

    def is_unwanted(name: str) -> bool:
        if name.startswith(("statements/", "cases/")):
            with suppress(FileNotFoundError), default_storage.open(name) as file:
                return _is_named_in(file, names)
        return False

    delete_orphans(atomic=atomic, is_unwanted=is_unwanted)


def _ownership(statement: Statement, names: NameMatcher) -> Ownership:
    try:
        with default_storage.open(str(statement.readable_file.name)) as file:
            return _ownership_of(file, statement, names)
    except FileNotFoundError:
        return Ownership.THEIRS if names.found_in(statement.filename) else Ownership.SOMEBODY_ELSES


def _ownership_of(file: IO[bytes], statement: Statement, names: NameMatcher) -> Ownership:
    """A file that names the customer only in its rows' descriptions is somebody else's, who deals with them."""
    if names.found_in(statement.filename):
        return Ownership.THEIRS
    try:
        return _ownership_by_contents(file, statement, names)
    except ReadError:
        return Ownership.UNCLEAR if _is_named_in(file, names) else Ownership.SOMEBODY_ELSES


def _ownership_by_contents(file: IO[bytes], statement: Statement, names: NameMatcher) -> Ownership:
    customers, holders, dealings = set(), set(), []
    for reading in UploadReader(statement, file).parts():
        customers |= set(reading.rows["customer"].drop_nulls().unique())
        holders |= set(filter(None, _holders(reading)))
        naming = list(filter(names.found_in, reading.rows["description"].drop_nulls().unique()))
        dealings += reading.rows.filter(pl.col("description").is_in(naming))["line"].to_list()
    if any(map(names.found_in, customers | holders)):
        return Ownership.THEIRS if all(map(names.found_in, customers)) else Ownership.UNCLEAR
    return Ownership.UNCLEAR if _is_named_in(file, names, besides=dealings) else Ownership.SOMEBODY_ELSES


def _holders(reading: Reading) -> Iterator[str | None]:
    """The names and numbers by which a file says whose it is."""
    yield from reading.holders
    yield from reading.rows["account"].unique()
    for account in reading.accounts:
        yield from (account.customer, account.account, account.name)
    if reading.application:
        yield from (reading.application.business_name, reading.application.abn)


def _is_named_in(file: IO[bytes], names: NameMatcher, *, besides: list[int] | None = None) -> bool:
    """`besides` are line numbers. In a file that is no table, they are taken to account for every mention."""
    file.seek(0)
    try:
        grids = (grid.filter(~pl.col("line").is_in(besides or [])) for grid in grids_in_parts(file))
        cells = (grid.drop("line").unpivot()["value"].drop_nulls().unique() for grid in grids)
        return any(map(names.found_in, chain.from_iterable(cells)))
    except ReadError:
        file.seek(0)
        return not besides and any(names.found_in(line.decode(errors="replace")) for line in file)
