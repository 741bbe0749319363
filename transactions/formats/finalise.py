"""The last step of every reader: normalise the rows, put them in time order, and check them against stated balances."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from itertools import pairwise

import polars as pl

from core.money import to_decimal
from transactions.formats.balances import (
    POSTING_DAYS,
    can_be_checked,
    find_breaks,
    in_time_order,
    is_one_account,
    is_one_unbroken_run,
)
from transactions.formats.reading import ACCOUNT_KEY, ROW_SCHEMA, AccountSummary, Break, Options, Reading

_INVISIBLE = r"\x00-\x1f\x7f\xa0"
_NEEDS_NORMALISING = rf"[{_INVISIBLE}\u0300-\u036f]"
_NULLS = {name: pl.Series(name, [None], kind) for name, kind in ROW_SCHEMA.items()}
_SHORT_COLUMN = 500  # Python searches so few texts in less time than Polars takes to plan a query.


@dataclass
class StatedPeriod:
    """One account over one period, with the total of its rows and the lines that state its balances."""

    summary: AccountSummary = field(default_factory=AccountSummary)
    total: int = 0
    opening_line: int = 1
    closing_line: int = 1


def standard_text(text: str) -> str:
    """`standard_texts` for one value."""
    if text.isascii() and text.isprintable():
        return text.strip()
    return unicodedata.normalize("NFC", re.sub(f"[{_INVISIBLE}]+", " ", text).strip())


def standard_texts(texts: pl.Series) -> pl.Series:
    """Replace control characters with spaces, and normalise accents to NFC."""
    if len(texts) < _SHORT_COLUMN:
        is_standard = not re.search(_NEEDS_NORMALISING, "".join(filter(None, texts.to_list())))
    else:
        is_standard = not texts.str.contains(_NEEDS_NORMALISING).any()
    if is_standard:
        return texts
    return texts.str.replace_all(f"[{_INVISIBLE}]+", " ").str.strip_chars().str.normalize("NFC")


def standard_ids(texts: pl.Series) -> pl.Series:
    """Remove the ".0" that ids gain in a program that takes them for numbers."""
    is_float = texts.head(1000).str.contains(r"^[0-9]+\.0$")
    return texts.str.strip_suffix(".0") if is_float.any() and is_float.all() else texts


def standard_rows(rows: pl.DataFrame, options: Options) -> pl.DataFrame:
    """`rows` with every column of `ROW_SCHEMA`, and with normalised text."""
    given = {column.name: column for column in rows.get_columns()}
    rows = pl.DataFrame(
        [
            _standard(given[name]) if name in given else null.new_from_index(0, rows.height)
            for name, null in _NULLS.items()
        ]
    )
    for name, default in (("currency", options.currency), ("description", "")):
        rows = rows.with_columns(pl.col(name).fill_null(default)) if rows[name].has_nulls() else rows
    if rows["other_date"].null_count() == rows.height:
        return rows
    days_apart = (pl.col("other_date") - pl.col("date")).dt.total_days().abs()
    return rows.with_columns(other_date=pl.when(days_apart <= POSTING_DAYS).then("other_date"))


def _standard(column: pl.Series) -> pl.Series:
    kind = ROW_SCHEMA[column.name]
    column = column if column.dtype == kind else column.cast(kind)
    return standard_texts(column) if kind == pl.String else column


def finalise_reading(reading: Reading, statements: list[StatedPeriod], options: Options) -> Reading:
    """Order the reading's rows, list its accounts and reconcile it."""
    rows = standard_rows(reading.rows, options)
    is_proved = is_one_unbroken_run(rows)
    rows = reading.rows = rows if is_proved else in_time_order(rows)
    periods: dict[tuple[str | None, ...], list[StatedPeriod]] = {}
    for statement in statements:
        summary = statement.summary = replace(
            statement.summary, currency=statement.summary.currency or options.currency
        )
        periods.setdefault((summary.customer, summary.account, summary.currency), []).append(statement)
    for account_periods in periods.values():
        if all(statement.summary.end for statement in account_periods):
            account_periods.sort(key=lambda statement: str(statement.summary.end))

    accounts = {key: _whole_period(account_periods) for key, account_periods in periods.items()}
    for customer, account, currency, bank in _accounts_in(rows):
        accounts.setdefault((customer, account, currency), AccountSummary(customer, account, None, bank, currency))
    reading.accounts = list(accounts.values())

    checks = [check for account_periods in periods.values() for check in _stated_checks(account_periods)]
    if len(accounts) == len(statements) == 1:
        checks += _opening_check(rows, statements[0].summary)
    reading.breaks = [] if is_proved else find_breaks(rows)
    already_broken = {(found.customer, found.account) for found in reading.breaks}
    reading.breaks += [c for c in checks if c.expected != c.found and (c.customer, c.account) not in already_broken]
    reading.reconciled = not reading.breaks if checks or can_be_checked(rows) else None
    if reading.breaks:
        reading.warnings.append(describe_breaks(reading.breaks))
    reading.skipped.sort()
    return reading


def _accounts_in(rows: pl.DataFrame) -> list[tuple[str | None, ...]]:
    if is_one_account(rows):
        return [tuple(rows[key][0] for key in (*ACCOUNT_KEY, "bank"))] if rows.height else []
    changes = pl.any_horizontal(pl.col(key).ne_missing(pl.col(key).shift()) for key in ACCOUNT_KEY)
    return (
        rows.select(*ACCOUNT_KEY, "bank").filter(changes).unique(ACCOUNT_KEY, keep="first", maintain_order=True).rows()
    )


def _whole_period(account_periods: list[StatedPeriod]) -> AccountSummary:
    return replace(
        account_periods[0].summary, end=account_periods[-1].summary.end, closing=account_periods[-1].summary.closing
    )


def _stated_checks(account_periods: list[StatedPeriod]) -> list[Break]:
    """A `Break` for every stated balance that can be checked, even where `expected` equals `found`."""
    checks = []
    for statement in account_periods:
        stated = statement.summary
        if stated.opening is not None and stated.closing is not None:
            expected = stated.opening + statement.total
            checks.append(Break(stated.account, statement.closing_line, expected, stated.closing, stated.customer))
    for earlier, later in pairwise(account_periods):
        stated = later.summary
        if earlier.summary.closing is not None and stated.opening is not None:
            expected = earlier.summary.closing
            checks.append(Break(stated.account, later.opening_line, expected, stated.opening, stated.customer))
    return checks


def _opening_check(rows: pl.DataFrame, stated: AccountSummary) -> list[Break]:
    """Where no closing balance is stated, check that the opening balance leads to the first row's balance."""
    if (
        stated.opening is None
        or stated.closing is not None
        or ((rows["balance"] - rows["amount"]) == stated.opening).any()
    ):
        return []
    first = rows.select("line", pl.col("amount").cum_sum() + stated.opening, "balance").drop_nulls().head(1)
    return [Break(stated.account, line, expected, found, stated.customer) for line, expected, found in first.rows()]


def describe_breaks(breaks: list[Break]) -> str:
    first = min(breaks, key=lambda found: found.line)
    others = f" It breaks in {len(breaks):,} places in all." if len(breaks) > 1 else ""
    return (
        f"The balance on line {first.line} is {to_decimal(first.found):,}, "
        f"where the rows give {to_decimal(first.expected):,}.{others}"
    )
