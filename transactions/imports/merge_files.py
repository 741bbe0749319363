"""Merging one customer's files in memory, by the importer's rules for accounts, duplicates and conflicts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import polars as pl

from core.errors import InputError
from transactions.formats.reading import ROW_SCHEMA, AccountSummary, Reading
from transactions.imports import dedupe
from transactions.imports.assign_accounts import account_key, coverage_of, outline_accounts
from transactions.imports.conflicts import MIN_MATCHES, find_conflicts, repeats_account
from transactions.imports.match_accounts import numbers_in_filename, with_number
from transactions.imports.row_order import with_places
from transactions.ledger.models import Coverage

# The ledger's own columns, which dedupe and the conflict rules expect. A `statement_id` is a file's position.
_LEDGER_SCHEMA = pl.Schema(
    {**ROW_SCHEMA, "account_id": pl.Int64(), "statement_id": pl.Int64(), "id": pl.Int64(), "order": pl.Float64()}
)


@dataclass(eq=False)
class MergedAccount:
    """An account with its rows in time order, and an unsaved coverage for each file that has a period for it."""

    name: str
    number: str
    currency: str
    states_number: bool  # Otherwise `number` is empty, or comes from the file's name.
    layout: str
    rows: pl.DataFrame
    coverages: list[Coverage] = field(default_factory=list)


def merge_files(readings: Mapping[Path, Reading]) -> list[MergedAccount]:
    """Rows that several files hold count once. A file that an import would hold for a person raises `InputError`."""
    accounts: list[MergedAccount] = []
    for position, (path, reading) in enumerate(readings.items()):
        if reading.rows["customer"].n_unique() > 1:
            raise InputError(f"{path}: it holds several customers, and a case has one.")
        free, outlines = list(accounts), outline_accounts(reading.rows)
        for summary in reading.accounts:
            incoming = _account_in_file(path, position, reading, summary)
            coverage = coverage_of(summary, outlines.get(account_key(summary), {}))
            if coverage.start:
                coverage.statement_id = position
                incoming.coverages.append(coverage)
            if known := _same_account(incoming, free, reading):
                free.remove(known)
                _merge(known, incoming, list(readings))
            else:
                accounts.append(incoming)
    return accounts


def _account_in_file(path: Path, position: int, reading: Reading, summary: AccountSummary) -> MergedAccount:
    rows = reading.rows.filter(pl.col("account").eq_missing(summary.account), pl.col("currency") == summary.currency)
    rows = rows.with_columns(account_id=0, statement_id=position, id=pl.int_range(pl.len()))
    return MergedAccount(
        name=" ".join(filter(None, [summary.bank, summary.name, summary.account])) if summary.account else path.name,
        number=summary.account or next(reversed(numbers_in_filename(path.name)), ""),
        currency=summary.currency or "",
        states_number=bool(summary.account),
        layout=reading.layout.signature if reading.layout else reading.format,
        rows=rows.with_columns(order="id").cast(_LEDGER_SCHEMA),
    )


def _same_account(incoming: MergedAccount, accounts: list[MergedAccount], reading: Reading) -> MergedAccount | None:
    """Numbers decide where both files state one. Otherwise an import would ask a person, so here the rows decide."""
    if incoming.number and (numbered := with_number(accounts, incoming.number, incoming.currency, reading.accounts)):
        return numbered[0]
    for known in accounts:
        is_undecided = known.currency == incoming.currency and not (known.states_number and incoming.states_number)
        if is_undecided and _repeats_or_continues(known, incoming):
            return known
    return None


def _repeats_or_continues(known: MergedAccount, incoming: MergedAccount) -> bool:
    overlap = incoming.rows.filter(_is_covered(known))
    same_layout = known.layout == incoming.layout
    if matches := len(dedupe.compare(_as_incoming(overlap), known.rows).pairs):
        # Consecutive exports may share only a row or two, on the day where they meet.
        return repeats_account(matches, len(overlap), min_matches=1 if same_layout else MIN_MATCHES)
    is_disjoint = overlap.is_empty() and known.rows.filter(_is_covered(incoming)).is_empty()
    return is_disjoint and same_layout and not (known.number and incoming.number)


def _merge(known: MergedAccount, incoming: MergedAccount, paths: list[Path]) -> None:
    """The older export stands for the ledger, since only a newer one may gain rows that the bank posted late."""
    older, newer = sorted((known, incoming), key=_latest_period)
    rows = _as_incoming(newer.rows)
    found = dedupe.compare(rows, older.rows)
    conflicts = find_conflicts(found, _periods(newer).drop("statement_id"), _periods(older))
    # A second copy of a statement with one row altered must not change the figures.
    for disputed in (conflicts.extra, conflicts.lacking):
        if len(disputed):
            path, line = paths[disputed["statement_id"][0]], disputed["line"][0]
            raise InputError(f"{path}: line {line} is not in another file that covers the same account on that day.")
    new = with_places(found, rows, older.rows).sort("row").with_columns(id=pl.int_range(pl.len()) + len(older.rows))
    new = new.with_columns(order=pl.coalesce("place", "id")).select(_LEDGER_SCHEMA.names()).cast(_LEDGER_SCHEMA)
    known.rows = pl.concat([older.rows, new]).sort("date", "order")
    known.coverages += incoming.coverages


def _latest_period(account: MergedAccount) -> list[tuple[date, date]]:
    """Its end and start, as a sort key. An account with no period sorts first."""
    return sorted(_periods(account).select("end", "start").rows())[-1:]


def _as_incoming(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.drop("id", "order").with_row_index("row")


def _is_covered(account: MergedAccount) -> pl.Expr:
    periods = (pl.col("date").is_between(coverage.start, coverage.end) for coverage in account.coverages)
    return pl.any_horizontal(pl.lit(False), *periods)


def _periods(account: MergedAccount) -> pl.DataFrame:
    schema = {"account_id": pl.Int64, "statement_id": pl.Int64, "start": pl.Date, "end": pl.Date}
    return pl.DataFrame([(0, one.statement_id, one.start, one.end) for one in account.coverages], schema, orient="row")
