"""The first step of an import: read the file, find whose rows it holds, and put them in parts for the workers."""

import io
from collections import defaultdict
from dataclasses import replace

import polars as pl
from django.core.files.base import ContentFile

from transactions.formats.reading import ACCOUNT_KEY, AccountSummary, Reading
from transactions.jobs.running import Run
from transactions.ledger.models import Account, Coverage, Customer, Statement
from transactions.statements import layouts, owners
from transactions.statements.models import Part
from transactions.statements.removal import delete_part_files

MOST_SKIPS_KEPT = 1000
MOST_BREAKS_KEPT = 200


class QuestionsOpenError(Exception):
    """A person must answer something before the import can go on."""


def open_questions(statement: Statement, reading: Reading) -> set[str]:
    """Which of "reading", "customer" and "account" nobody has settled yet."""
    names_no_customer = not reading.application and any(not summary.customer for summary in reading.accounts)
    names_no_account = any(not (summary.account or summary.customer) for summary in reading.accounts)
    asked = {
        "reading": reading.in_doubt and not statement.options.get("confirmed"),
        "customer": names_no_customer and not statement.customer,
        "account": names_no_account and not (statement.account or statement.options.get("default_account")),
    }
    return {question for question, is_open in asked.items() if is_open}


def split(run: Run, statement: Statement) -> None:
    """Nothing is stored until the whole file has been read, so a fault on its last line leaves nothing behind."""
    delete_part_files(statement.pk)
    read: list[tuple[Part, Reading, pl.DataFrame]] = []
    with statement.file.open("rb") as file:
        for reading in layouts.readings(file, statement.options):
            if open_questions(statement, reading):
                raise QuestionsOpenError
            run.progress(0.1, f"Reading the file, part {len(read) + 1}…" if read else "Reading the file…")
            read.append(
                (_write_part(statement, reading.rows), replace(reading, rows=reading.rows.clear()), _outline(reading))
            )
    names = {summary.customer for _, reading, _ in read for summary in reading.accounts} - {None}
    with run.atomic():
        _report(statement, [reading for _, reading, _ in read])
        if statement.customer is None and read[0][1].application:
            statement.customer = owners.customer_of(read[0][1].application, by=statement.uploaded_by)
            statement.options["named"] = True
        statement.coverages.all().delete()
        for part, reading, outline in read:
            _cover(statement, part, reading, outline, by_name=len(names) > 1 or statement.customer is None)
        if len(names) > 1 or statement.customer is None:
            customers = list(Customer.objects.filter(accounts__coverages__statement=statement).distinct()[:2])
            statement.customer = customers[0] if len(customers) == 1 else None
            statement.options["named"] = True
        statement.save()


def _write_part(statement: Statement, rows: pl.DataFrame) -> Part:
    data = io.BytesIO()
    rows.drop("industry", "bank", "bank_id", "category").write_parquet(data, compression="lz4")
    part = Part(statement=statement)
    part.file.save("part", ContentFile(data.getvalue()), save=False)
    return part


def _outline(reading: Reading) -> pl.DataFrame:
    """What each account's rows say of it, for whatever the file does not state."""
    balance = pl.col("balance")
    return reading.rows.group_by(ACCOUNT_KEY).agg(
        pl.col("industry").drop_nulls().first(),
        start=pl.col("date").min(),
        end=pl.col("date").max(),
        opening=(balance - pl.col("amount").cum_sum()).drop_nulls().first(),
        closing=(balance - pl.col("amount").cum_sum()).drop_nulls().last() + pl.col("amount").sum(),
    )


def _report(statement: Statement, parts: list[Reading]) -> None:
    skipped = [skip for reading in parts for skip in reading.skipped]
    statement.format, statement.edited = parts[0].format, parts[0].edited
    statement.skipped = skipped[:MOST_SKIPS_KEPT]
    statement.warnings = list(dict.fromkeys(warning for reading in parts for warning in reading.warnings))
    if len(skipped) > MOST_SKIPS_KEPT:
        statement.warnings.append(f"{len(skipped):,} lines were skipped. The first {MOST_SKIPS_KEPT:,} are listed.")


def _cover(statement: Statement, part: Part, reading: Reading, outline: pl.DataFrame, *, by_name: bool) -> None:
    found = outline.rows_by_key(ACCOUNT_KEY, named=True, unique=True)
    by_customer: dict[str | None, list[AccountSummary]] = defaultdict(list)
    for summary in reading.accounts:
        by_customer[summary.customer if by_name else None].append(summary)
    breaks = defaultdict(list)
    for place in reading.breaks:
        breaks[place.customer, place.account].append(
            {"line": place.line, "expected": place.expected, "found": place.found}
        )

    part.accounts, coverages = [], {}
    for name, summaries in by_customer.items():
        industry = (found.get(_key(summaries[0]), {}).get("industry") or "")[:100]
        customer = (
            owners.customer_named(name, by=statement.uploaded_by, industry=industry) if name else statement.customer
        )
        assert customer is not None  # noqa: S101  # Otherwise a question would be open.
        owners.save_if_new(customer, by=statement.uploaded_by)
        chosen = statement.account if statement.account and statement.account.customer_id == customer.pk else None
        for summary, account in zip(summaries, owners.accounts_for(customer, summaries, chosen=chosen), strict=True):
            if moved := statement.options.get("moved", {}).get(str(account.pk)):
                account = Account.objects.get(pk=moved)
            rows = found.get(_key(summary), {})
            its_breaks = breaks[summary.customer, summary.account]
            has_balances = reading.reconciled is not None and (summary.closing, rows.get("closing")) != (None, None)
            part.accounts.append([*_key(summary), account.pk])
            coverages[account.pk] = Coverage(
                statement=statement,
                account=account,
                start=min(filter(None, [summary.start, rows.get("start")]), default=summary.end),
                end=max(filter(None, [summary.end, rows.get("end")]), default=summary.start),
                opening=rows.get("opening") if summary.opening is None else summary.opening,
                closing=rows.get("closing") if summary.closing is None else summary.closing,
                breaks=its_breaks[:MOST_BREAKS_KEPT],
                reconciled=not its_breaks if has_balances else None,
            )
    Coverage.objects.bulk_create(coverages.values())
    part.save()


def _key(summary: AccountSummary) -> tuple[str | None, str | None, str | None]:
    return summary.customer, summary.account, summary.currency
