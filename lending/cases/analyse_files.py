"""One customer's books, straight from statement files. Nothing is stored."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from lending.cases.assessments import category_roles
from lending.cashflow.books import ROW_SCHEMA, Books, CaseAccount, CoveredSpan
from lending.cashflow.loan_accounts import with_loan_accounts
from transactions.formats.reading import Application, Reading
from transactions.imports.conflicts import Keep
from transactions.imports.enrich_files import enrich_readings
from transactions.imports.merge_files import MergedAccount, merge_files
from transactions.learning.classify import classify
from transactions.learning.live import live_classifier_version


def books_from_files(readings: Mapping[Path, Reading], *, keep: Keep | None = None) -> Books:
    """Files of one account are merged as an import would merge them, so the rows that they share count once."""
    accounts = {str(key): account for key, account in enumerate(merge_files(readings, keep=keep))}
    application = next((reading.application for reading in readings.values() if reading.application), None)
    books = Books(
        rows=_classified_rows(accounts, application),
        accounts=tuple(CaseAccount(key, one.name, one.number, one.currency) for key, one in accounts.items()),
        spans=tuple(
            CoveredSpan(key, coverage.start, coverage.end, coverage.opening, coverage.closing)
            for key, account in accounts.items()
            for coverage in account.coverages
            if coverage.start and coverage.end
        ),
        roles=category_roles(),
    )
    return with_loan_accounts(books, {})


def _classified_rows(accounts: dict[str, MergedAccount], application: Application | None) -> pl.DataFrame:
    frames = [
        account.rows.with_columns(
            key=pl.lit(key), account=pl.lit(account.number or None, pl.String), customer=pl.lit(None, pl.String)
        )
        for key, account in accounts.items()
        if len(account.rows)
    ]
    if not frames:
        return pl.DataFrame(schema=ROW_SCHEMA)
    rows = enrich_readings(Reading("", pl.concat(frames).drop("id"), application=application))
    predictions = classify(rows, live_classifier_version(), history=rows)
    return rows.with_columns(
        predictions["probabilities"],
        id=pl.int_range(pl.len()),
        account="key",
        category=predictions["predicted_id"],
        source=pl.lit("model"),
    ).select(list(ROW_SCHEMA))
