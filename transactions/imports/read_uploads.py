"""Reading a statement's file with a person's answers, or with the columns that are remembered for its account."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any, NamedTuple

import msgspec
import polars as pl
from django.conf import settings

from transactions.formats.corrections import BalanceCorrection, RowCorrection, apply_corrections
from transactions.formats.locked_pdfs import take_signs_of_original
from transactions.formats.parts import read_in_parts
from transactions.formats.reading import ROW_SCHEMA, ColumnsInDoubt, Progress, ReadError, Reading, ignore_progress
from transactions.formats.source_document import ForgerySign
from transactions.imports import remembered_layouts, saved_readings
from transactions.imports.models import SavedReading
from transactions.ledger.models import Statement

# Enriching and classifying a part takes about ten times its size in memory.
PART_BYTES = 32 * 2**20
CHOICES = ("date_order", "mapping")


class NotReadYetError(Exception):
    """The file must be parsed again for these answers, and only a worker may do that."""


class _Parsed(NamedTuple):
    """A file's parts. With a `problem`, its columns need mapping, and `first` has only its layout."""

    first: Reading
    rest: Iterator[Reading]
    problem: str = ""


def reader_settings() -> dict[str, Any]:
    return {"usual_order": settings.DATE_ORDER, "currency": settings.CURRENCY, "time_zone": settings.TIME_ZONE}


def corrections_of(statement: Statement) -> list[RowCorrection]:
    return msgspec.convert(statement.options.get("corrections", []), list[RowCorrection])


def corrected_balances(statement: Statement) -> list[BalanceCorrection]:
    return msgspec.convert(statement.options.get("corrected_balances", []), list[BalanceCorrection])


class UploadReader:
    """Parses a file at most once for each set of answers, provided that `save` is called afterwards."""

    def __init__(
        self, statement: Statement, file: IO[bytes], *, may_parse: bool = True, progress: Progress = ignore_progress
    ) -> None:
        self.statement, self.file, self.may_parse, self.progress = statement, file, may_parse, progress
        self._readings = list(statement.saved_readings.all()) if statement.pk else []

    def first_part(self, **answers: Any) -> Reading:
        """The start of the file, read with `answers` in place of the statement's own `date_order` and `mapping`."""
        return self._read(answers, whole=False).first

    def parts(self) -> Iterator[Reading]:
        """The file in parts of whole customers."""
        parsed = self._read({}, whole=True)
        return chain([parsed.first], parsed.rest)

    def keep(
        self, reading: Reading, choices: dict[str, Any] | None = None, *, problem: str = "", is_whole: bool = True
    ) -> None:
        """Take `reading` as what the file gives with `choices`, or with no answers."""
        saved = SavedReading(statement=self.statement, choices=choices or dict.fromkeys(CHOICES), problem=problem)
        saved.data = saved_readings.encode(reading)
        saved.is_whole = is_whole and len(reading.rows) <= saved_readings.MAX_ROWS
        self._readings.append(saved)

    def save(self) -> None:
        SavedReading.objects.bulk_create(saved for saved in self._readings if saved.pk is None)

    def _read(self, answers: dict[str, Any], *, whole: bool) -> _Parsed:
        choices = {name: answers.get(name) or self.statement.options.get(name) for name in CHOICES}
        parsed = self._parse(choices, whole=whole)
        if not choices["mapping"]:
            parsed = self._with_remembered_columns(parsed, choices, whole=whole)
        if parsed.problem and parsed.first.layout:
            raise ColumnsInDoubt(parsed.problem, parsed.first.layout)
        rows, balances = corrections_of(self.statement), corrected_balances(self.statement)
        if rows or balances:
            parsed = parsed._replace(first=apply_corrections(parsed.first, rows, balances))
        return parsed

    def _with_remembered_columns(self, own: _Parsed, choices: dict[str, Any], *, whole: bool) -> _Parsed:
        for mapping, answers in remembered_layouts.candidates(self.statement, own.first.layout):
            if own.first.layout and mapping == own.first.layout.mapping and not own.first.in_doubt:
                continue
            try:
                recalled = self._parse(choices | {"mapping": mapping}, whole=whole)
            except ReadError:
                continue
            account = remembered_layouts.account_of(self.statement, recalled.first, answers)
            if account and not recalled.problem:
                return recalled if remembered_layouts.prevails(recalled.first, own.first, account) else own
        return own

    def _parse(self, choices: dict[str, Any], *, whole: bool) -> _Parsed:
        saved = next((saved for saved in self._readings if saved.choices == choices), None)
        if saved and (saved.is_whole or not whole):
            return _Parsed(saved_readings.decode(bytes(saved.data)), iter(()), saved.problem)
        if not self.may_parse:
            raise NotReadYetError
        self.file.seek(0)
        parts = read_in_parts(self.file, part_bytes=PART_BYTES, progress=self.progress, **choices, **reader_settings())
        try:
            first, problem = next(parts), ""
        except ColumnsInDoubt as doubt:
            first, problem = Reading("", pl.DataFrame(schema=ROW_SCHEMA), layout=doubt.layout), str(doubt)
        if (signs := self.statement.options.get("signs_of_original")) is not None:
            take_signs_of_original(first, [ForgerySign(*sign) for sign in signs])
        is_small = len(first.rows) <= saved_readings.MAX_ROWS
        second = list(islice(parts, 1)) if is_small else []
        if not saved:
            self.keep(first, choices, problem=problem, is_whole=not second)
        return _Parsed(first, chain(second, parts), problem)
