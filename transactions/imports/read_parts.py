"""An import's first step: reading the file, assigning its accounts, and writing it out as parts."""

import io

import polars as pl
from django.core.files.base import ContentFile

from core.errors import FinalError
from core.jobs.runner import Run
from transactions.formats.reading import ColumnsInDoubt, ReadError, Reading
from transactions.imports import remembered_layouts
from transactions.imports.assign_accounts import AccountsWouldChangeError, UnassignedPart, assign_accounts
from transactions.imports.kept_files import keep_file
from transactions.imports.match_customers import check_abn
from transactions.imports.models import Pack, Part
from transactions.imports.questions import QuestionsOpenError, check_answered, tell_uploader, wait_for_answer
from transactions.imports.read_uploads import UploadReader
from transactions.imports.removal import delete_part_files, delete_statement
from transactions.imports.statement_pages import save_pages
from transactions.ledger.models import Statement
from transactions.ledger.removal import delete_rows

MAX_SKIPS_KEPT = 1000


def read_statement(run: Run, statement: Statement) -> list[Part]:
    """Read the file unless an earlier attempt did, and return the parts that have no job of their own."""
    if not statement.parts.exists():
        delete_rows(statement.transactions.all(), atomic=run.atomic)
        try:
            read_file(run, statement)
        except ReadError as error:
            _refuse(run, statement, error)
            return []
    return list(Part.objects.filter(statement=statement, statement__status=Statement.Status.IMPORTING, job=None))


def read_file(run: Run, statement: Statement, *, may_change_accounts: bool = True) -> list[Part]:
    """Nothing is stored until the whole file has been read, so an error on its last line leaves nothing behind.

    If the file raises a question, the statement is left waiting for the answer.
    """
    delete_part_files(statement.pk)
    run.progress(0.05, "Reading the file…")
    parts: list[UnassignedPart] = []

    def report_pages(done: int, pages: int) -> None:
        run.progress(0.05 + 0.05 * done / pages, f"Read {done} of {pages} pages…")

    with statement.readable_file.open("rb") as file:
        reader = UploadReader(statement, file, progress=report_pages)
        try:
            for reading in reader.parts():
                check_abn(reading.application, statement.customer)
                check_answered(statement, reading)
                run.progress(0.1, f"Reading the file, part {len(parts) + 1}…")
                parts.append(UnassignedPart.of(_write_part(statement, reading.rows), reading))
        except (QuestionsOpenError, ColumnsInDoubt) as question:
            with run.atomic():
                wait_for_answer(statement, question)
                statement.save()
                reader.save()
                tell_uploader(statement)
            return []
    try:
        with run.atomic():
            _set_report(statement, [part.reading for part in parts])
            assign_accounts(statement, parts, may_change=may_change_accounts)
            _save_reading(statement, reader, parts[0].reading)
    except AccountsWouldChangeError:
        with run.atomic():
            reader.save()
        raise
    return [part.part for part in parts]


def _save_reading(statement: Statement, reader: UploadReader, first: Reading) -> None:
    save_pages(statement, first)
    if first.layout and statement.options.get("remember") and (first.in_doubt or "mapping" in statement.options):
        remembered_layouts.remember(statement, first.layout)
    if statement.customer:
        reader.save()  # It may yet be held.
    else:  # An erasure rewrites a shared file, so it needs the columns, and no copy of the rows may be left.
        statement.options["columns"] = first.layout and first.layout.mapping
        statement.saved_readings.all().delete()
    statement.save()


def _refuse(run: Run, statement: Statement, error: ReadError) -> None:
    """Delete the statement, and keep a customer's file with the reason. The job fails unless a pack's page says it."""
    packs: list[Pack | None] = list(statement.packs.all())
    if customer := statement.customer:
        with run.atomic(), statement.readable_file.open("rb") as file:
            for pack in packs or [None]:
                keep_file(file, statement.filename, error, customer=customer, pack=pack, by=run.user)
    delete_statement(statement, atomic=run.atomic)
    if not packs:
        raise FinalError(str(error)) from None


def _write_part(statement: Statement, rows: pl.DataFrame) -> Part:
    data = io.BytesIO()
    rows.drop("industry", "bank", "category", "category_source").write_parquet(data, compression="lz4")
    part = Part(statement=statement)
    part.file.save("part", ContentFile(data.getvalue()), save=False)
    return part


def _set_report(statement: Statement, readings: list[Reading]) -> None:
    """Copy the format, the warnings and the skipped lines to the statement, for its import report."""
    skipped = [skip for reading in readings for skip in reading.skipped]
    statement.format, statement.edited = readings[0].format, readings[0].edited
    statement.holders, statement.address = "\n".join(readings[0].holders), (readings[0].address or "")[:300]
    statement.skipped = skipped[:MAX_SKIPS_KEPT]
    statement.warnings = list(dict.fromkeys(warning for reading in readings for warning in reading.warnings))
    if len(skipped) > MAX_SKIPS_KEPT:
        statement.warnings.append(f"{len(skipped):,} lines were skipped. The first {MAX_SKIPS_KEPT:,} are listed.")
