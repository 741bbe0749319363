"""One customer's books, straight from statement files. Nothing is stored."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from core.account_numbers import same_number
from core.errors import InputError
from lending.cases.assessments import category_roles
from lending.cashflow.books import ROW_SCHEMA, Books, CaseAccount, CoveredSpan
from lending.cashflow.coverage import DAY
from transactions.formats.reading import AccountSummary, Reading
from transactions.imports.dedupe import compare
from transactions.imports.unstored import enrich_unstored
from transactions.learning.classify import classify
from transactions.learning.live import live_classifier_version

# People often name an export after the end of its account's number, and as often after a date.
_NUMBER_IN_NAME = re.compile(r"(?<!\d)(?!(?:19|20)\d\d(?:\d\d){0,2}(?!\d))(?!\d\d(?:\d\d)?20\d\d(?!\d))\d{4,}")


@dataclass
class _Gathered:
    """One account's rows, from the files so far."""

    account: CaseAccount
    is_named: bool
    layout: str
    rows: pl.DataFrame
    spans: list[CoveredSpan]


def books_from_files(readings: Mapping[Path, Reading]) -> Books:
    """Files that cover one account are joined, and the rows that they share count once."""
    gathered: list[_Gathered] = []
    for path, reading in readings.items():
        if reading.rows["customer"].n_unique() > 1:
            raise InputError(f"{path}: it holds several customers, and a case has one.")
        earlier = list(gathered)
        for summary in reading.accounts:
            part = _part(path, reading, summary, key=str(len(gathered)))
            if same := next((one for one in earlier if _is_same_account(one, part)), None):
                _join(path, same, part)
            else:
                gathered.append(part)

    accounts = tuple(one.account for one in gathered)
    application = next((reading.application for reading in readings.values() if reading.application), None)
    rows = _classified(gathered, Reading("", pl.DataFrame(), application=application))
    spans = tuple(span._replace(account=one.account.key) for one in gathered for span in one.spans)
    return Books(rows, accounts, spans, category_roles())


def _part(path: Path, reading: Reading, summary: AccountSummary, *, key: str) -> _Gathered:
    rows = reading.rows.filter(pl.col("account").eq_missing(summary.account), pl.col("currency") == summary.currency)
    number = summary.account or next(reversed(_NUMBER_IN_NAME.findall(path.name)), "")
    name = " ".join(filter(None, [summary.bank, summary.name, summary.account])) if summary.account else path.name
    days = [day for day in (summary.start, summary.end, *rows["date"].head(1), *rows["date"].tail(1)) if day]
    return _Gathered(
        account=CaseAccount(key, name, number, summary.currency or ""),
        is_named=bool(summary.account),
        layout=reading.layout.signature if reading.layout else reading.format,
        rows=rows,
        spans=[CoveredSpan(key, min(days), max(days), summary.opening, summary.closing)] if days else [],
    )


def _is_same_account(known: _Gathered, part: _Gathered) -> bool:
    """Without numbers to go by, files are of one account if they repeat its rows, or continue it in the same layout."""
    numbers = known.account.number, part.account.number
    if known.account.currency != part.account.currency:
        return False
    if known.is_named and part.is_named:
        return same_number(*numbers)
    if all(numbers) and same_number(*numbers):
        return True
    overlap = part.rows.filter(_within(known.spans))
    if shared := len(overlap) - len(_unseen(known, overlap)):
        return shared > len(overlap) / 2 and (shared > 2 or known.layout == part.layout)
    follows = overlap.is_empty() and known.rows.filter(_within(part.spans)).is_empty()
    return follows and known.layout == part.layout and not all(numbers)


def _within(spans: list[CoveredSpan]) -> pl.Expr:
    return pl.any_horizontal(pl.lit(False), *(pl.col("date").is_between(span.start, span.end) for span in spans))


def _unseen(known: _Gathered, rows: pl.DataFrame) -> pl.DataFrame:
    numbered = rows.with_columns(account_id=0, row=pl.int_range(pl.len()))
    return compare(numbered, known.rows.with_columns(account_id=0, id=pl.int_range(pl.len()))).new.select(rows.columns)


def _join(path: Path, known: _Gathered, part: _Gathered) -> None:
    """A second copy of a statement with one amount altered must not add revenue."""
    new = _unseen(known, part.rows)
    inner = [span._replace(start=span.start + DAY, end=span.end - DAY) for span in known.spans]
    if lines := new.filter(_within(inner))["line"].to_list():
        raise InputError(f"{path}: line {lines[0]} is not in another file that covers the same account on that day.")
    is_earlier = bool(part.spans and known.spans) and part.spans[0].start < min(span.start for span in known.spans)
    known.rows = pl.concat([new, known.rows] if is_earlier else [known.rows, new]).sort("date", maintain_order=True)
    known.spans += part.spans


def _classified(gathered: list[_Gathered], reading: Reading) -> pl.DataFrame:
    parts = [
        one.rows.with_columns(
            key=pl.lit(one.account.key), account=pl.lit(one.account.number or None, pl.String), customer=None
        )
        for one in gathered
        if len(one.rows)
    ]
    if not parts:
        return pl.DataFrame(schema=ROW_SCHEMA)
    reading.rows = pl.concat(parts).cast({"customer": pl.String})
    rows = enrich_unstored(reading)
    said = classify(rows, live_classifier_version(), history=rows)
    return rows.with_columns(
        said["probabilities"],
        id=pl.int_range(pl.len()),
        account="key",
        category=said["predicted_id"],
        source=pl.lit("model"),
    ).select(list(ROW_SCHEMA))
