"""Merging one customer's files in memory, by the importer's rules for accounts, duplicates and conflicts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from core.errors import InputError
from transactions.formats.reading import ROW_SCHEMA, AccountSummary, Reading
from transactions.imports import dedupe
from transactions.imports.assign_accounts import account_key, coverage_of, outline_accounts
from transactions.imports.conflicts import MIN_MATCHES, Keep, find_conflicts, repeats_account
from transactions.imports.match_accounts import numbers_in_filename, with_number
from transactions.imports.row_order import with_places
from transactions.imports.twins import find_twins
from transactions.ledger.models import Coverage

# The ledger's own columns, which dedupe and the conflict rules expect. A `statement_id` is a file's position.
_LEDGER_SCHEMA = pl.Schema(
    {**ROW_SCHEMA, "format": pl.String(), "order": pl.Float64()}
    | dict.fromkeys(("account_id", "statement_id", "id"), pl.Int64())
)


@dataclass(eq=False)
class MergedAccount:
    """An account with its rows in time order, and an unsaved coverage for each file that has a period for it."""

    name: str
    number: str
    currency: str
    states_number: bool  # Otherwise `number` is empty, or comes from the file's name.
    feed_id: str
    layout: str
    rows: pl.DataFrame
    coverages: list[Coverage] = field(default_factory=list)


def merge_files(readings: Mapping[Path, Reading], *, keep: Keep | None = None) -> list[MergedAccount]:
    """Rows that several files hold count once. A file that an import would hold for a person raises `InputError`.

    With `keep`, it is settled as an import's is, and the files that come before it stand for the stored rows.
    """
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
                _merge(known, incoming, list(readings), keep)
            else:
                accounts.append(incoming)
    return accounts


def _account_in_file(path: Path, position: int, reading: Reading, summary: AccountSummary) -> MergedAccount:
    rows = reading.rows.filter(pl.col("account").eq_missing(summary.account), pl.col("currency") == summary.currency)
    rows = rows.with_columns(
        account_id=0, statement_id=position, id=pl.int_range(pl.len()), format=pl.lit(reading.format)
    )
    number, feed_id = (None, summary.account) if summary.is_feed_id else (summary.account, None)
    return MergedAccount(
        name=" ".join(filter(None, [summary.bank, summary.name, summary.account])) if summary.account else path.name,
        number=number or next(reversed(numbers_in_filename(path.name)), ""),
        currency=summary.currency or "",
        states_number=bool(number),
        feed_id=feed_id or "",
        layout=reading.layout.signature if reading.layout else reading.format,
        rows=rows.with_columns(order="id").select(_LEDGER_SCHEMA.names()).cast(_LEDGER_SCHEMA),
    )


def _same_account(incoming: MergedAccount, accounts: list[MergedAccount], reading: Reading) -> MergedAccount | None:
    """Numbers decide where both files state one. Otherwise an import would ask a person, so here the rows decide."""
    if incoming.number and (numbered := with_number(accounts, incoming.number, incoming.currency, reading.accounts)):
        return numbered[0]
    accounts = [known for known in accounts if known.currency == incoming.currency]
    if incoming.feed_id and (fed := [known for known in accounts if known.feed_id == incoming.feed_id]):
        return fed[0]
    for known in accounts:
        if not (known.states_number and incoming.states_number) and _repeats_or_continues(known, incoming):
            return known
    return None


def _repeats_or_continues(known: MergedAccount, incoming: MergedAccount) -> bool:
    overlap = incoming.rows.filter(_is_covered(known))
    shared = len(overlap), len(known.rows.filter(_is_covered(incoming)))
    same_layout = known.layout == incoming.layout
    if matches := len(dedupe.compare(_as_incoming(overlap), known.rows).pairs):
        # Consecutive exports may share only a row or two, on the day where they meet, and one may have more
        # of the days that they share.
        return repeats_account(matches, min(shared), min_matches=1 if same_layout else MIN_MATCHES)
    return not any(shared) and same_layout and not (known.number and incoming.number) and not incoming.feed_id


def _merge(known: MergedAccount, incoming: MergedAccount, paths: list[Path], keep: Keep | None) -> None:
    rows, periods = (
        _as_incoming(incoming.rows),
        dedupe.ComparedPeriods(_periods(incoming).drop("statement_id"), _periods(known)),
    )
    found, alike = find_twins(dedupe.compare(rows, known.rows), periods)
    if len(alike) and not keep:
        raise InputError(
            f"{paths[rows['statement_id'][0]]}: line {alike['line'][0]} looks like a row of another file, on the day "
            "where the two meet. Give --keep stored if they are one payment, or --keep both if they are two."
        )
    found = found.minus(alike) if keep == "both" else found
    lacking, extra = find_conflicts(found, periods)
    # A second copy of a statement with one row altered must not change the figures.
    for disputed in () if keep else (extra, lacking):
        if len(disputed):
            raise InputError(
                f"{paths[disputed['statement_id'][0]]}: line {disputed['line'][0]} is not in another file that covers "
                "the same account on that day. Choose which rows count with --keep."
            )
    new = with_places(found, rows, known.rows).join(extra if keep == "stored" else extra.clear(), on="row", how="anti")
    new = new.sort("row").with_columns(
        id=pl.int_range(pl.len()) + known.rows.select(pl.col("id").max() + 1).fill_null(0).item()
    )
    new = new.with_columns(order=pl.coalesce("place", "id")).select(_LEDGER_SCHEMA.names()).cast(_LEDGER_SCHEMA)
    kept = known.rows.join(lacking if keep == "file" else lacking.clear(), on="id", how="anti")
    known.rows = pl.concat([kept, new]).sort("date", "order")
    known.coverages += incoming.coverages
    known.feed_id = known.feed_id or incoming.feed_id
    if incoming.states_number and not known.states_number:
        known.name, known.number, known.states_number = incoming.name, incoming.number, True


def _as_incoming(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.drop("id", "order").with_row_index("row")


def _is_covered(account: MergedAccount) -> pl.Expr:
    periods = (pl.col("date").is_between(coverage.start, coverage.end) for coverage in account.coverages)
    return pl.any_horizontal(pl.lit(False), *periods)


def _periods(account: MergedAccount) -> pl.DataFrame:
    schema = {"account_id": pl.Int64, "statement_id": pl.Int64, "start": pl.Date, "end": pl.Date}
    return pl.DataFrame([(0, one.statement_id, one.start, one.end) for one in account.coverages], schema, orient="row")
