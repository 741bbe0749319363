"""The first step of an import: read the file, and put its rows in parts for the workers."""

import io

import polars as pl
from django.core.files.base import ContentFile

from core.jobs.runner import Run
from transactions.formats.reading import Reading
from transactions.imports import layouts, owners
from transactions.imports.assign_accounts import ReadPart, place
from transactions.imports.models import Part
from transactions.imports.removal import delete_part_files
from transactions.ledger.models import Statement

MOST_SKIPS_KEPT = 1000
QUESTIONS = {
    "reading": "Its dates and columns need checking.",
    "customer": "It does not name its customer.",
    "account": "It does not name its account.",
}


class QuestionsOpenError(Exception):
    """A person must answer something before the import can go on."""


def in_words(questions: set[str]) -> str:
    return " ".join(text for question, text in QUESTIONS.items() if question in questions)


def open_questions(statement: Statement, reading: Reading) -> set[str]:
    """Which of the `QUESTIONS` nobody has settled yet."""
    names_no_customer = not reading.application and any(not summary.customer for summary in reading.accounts)
    names_no_account = any(not (summary.account or summary.customer) for summary in reading.accounts)
    asked = {
        "reading": (reading.in_doubt or statement.options.get("check_first"))
        and not statement.options.get("confirmed"),
        "customer": names_no_customer and not statement.customer,
        "account": names_no_account and not (statement.account or statement.options.get("default_account")),
    }
    return {question for question, is_open in asked.items() if is_open}


def split(run: Run, statement: Statement) -> None:
    """Nothing is stored until the whole file has been read, so a fault on its last line leaves nothing behind."""
    delete_part_files(statement.pk)
    read: list[ReadPart] = []
    with statement.file.open("rb") as file:
        for reading in layouts.readings(file, statement.options):
            owners.check_belongs(reading.application, statement.customer)
            if questions := open_questions(statement, reading):
                raise QuestionsOpenError(in_words(questions))
            run.progress(0.1, f"Reading the file, part {len(read) + 1}…" if read else "Reading the file…")
            read.append(ReadPart.of(_write_part(statement, reading.rows), reading))
    with run.atomic():
        _report(statement, [reading for _, reading, _ in read])
        place(statement, read)
        statement.save()


def _write_part(statement: Statement, rows: pl.DataFrame) -> Part:
    data = io.BytesIO()
    rows.drop("industry", "bank", "bank_id", "category").write_parquet(data, compression="lz4")
    part = Part(statement=statement)
    part.file.save("part", ContentFile(data.getvalue()), save=False)
    return part


def _report(statement: Statement, parts: list[Reading]) -> None:
    skipped = [skip for reading in parts for skip in reading.skipped]
    statement.format, statement.edited = parts[0].format, parts[0].edited
    statement.skipped = skipped[:MOST_SKIPS_KEPT]
    statement.warnings = list(dict.fromkeys(warning for reading in parts for warning in reading.warnings))
    if len(skipped) > MOST_SKIPS_KEPT:
        statement.warnings.append(f"{len(skipped):,} lines were skipped. The first {MOST_SKIPS_KEPT:,} are listed.")
