"""Reading a statement from a grid of cells, whichever kind of file the grid came from."""

from collections.abc import Iterator, Sequence
from itertools import product

import polars as pl

from transactions.formats.balances import count_mismatches, in_time_order
from transactions.formats.dates import ParsedDates
from transactions.formats.finalise import StatedPeriod, finalise_reading
from transactions.formats.phrases import MAYBE_PENDING, SUBTOTAL, Summary
from transactions.formats.reading import ACCOUNT_KEY, AccountSummary, Options, Reading
from transactions.formats.tabular.cells import FileConventions, read_cells
from transactions.formats.tabular.columns import choose_columns
from transactions.formats.tabular.grid import read_grid
from transactions.formats.tabular.lines import ClassifiedLines, LineClassifier
from transactions.formats.tabular.other_documents import refusal_as_other_document
from transactions.formats.tabular.repeats import without_repeated_runs
from transactions.formats.tabular.sections import with_table_accounts
from transactions.formats.tabular.signs import SAMPLE_ROWS, sign_amounts
from transactions.formats.tabular.table import Table, find_table
from transactions.formats.tabular.two_sided import one_sided


def read(data: bytes, options: Options) -> Reading:
    return read_statement(find_table(read_grid(data)), "csv", options, FileConventions())


def read_statement(table: Table, format_name: str, options: Options, conventions: FileConventions) -> Reading:
    if refusal := refusal_as_other_document(table):
        raise refusal
    reading, table = Reading(format_name, pl.DataFrame()), one_sided(table) or table
    mapping, doubts = (conventions.mapping, []) if conventions.mapping else choose_columns(table, options.mapping)
    conventions.mapping = mapping
    reading.layout = table.layout(mapping)
    cells = read_cells(table, mapping, options, conventions, rounded=False)
    lines = LineClassifier(table, mapping, cells).classify()
    reading.skipped = lines.skipped
    reading.doubt(*doubts, *cells.doubts, *_doubtful_rows(lines.rows))

    opening = next((cents for _, cents in lines.stated.get("opening balance", [])), None)
    rows = sign_amounts(_with_titles(lines), opening, reading, conventions)
    rows = _without_repeated_balances(without_repeated_runs(rows, reading))
    rows = with_table_accounts(rows, lines.headings, reading)
    reading.rows = _choose_date_order(rows, cells.frame["line"], cells.dates, reading, by_balance=not conventions.dates)
    finalise_reading(reading, _stated_balances(reading.rows, lines, conventions), options)
    if lines.deferred_errors and not reading.reconciled:
        raise lines.deferred_errors[0]
    if outside := [error for error in lines.deferred_errors if not rows["line"][0] <= error.line <= rows["line"][-1]]:
        reading.doubt(f"{outside[0]} It was skipped, and no balance shows that it moved no money.")
    return reading


def _doubtful_rows(rows: pl.DataFrame) -> Iterator[str]:
    """Warnings about rows that may not be transactions, and have no balance to confirm them."""
    if "customer" in rows.columns:
        return
    unchecked, description = pl.col("balance").is_null(), pl.col("description")
    for line in rows.filter(unchecked).filter(description.str.contains(MAYBE_PENDING))["line"].head(1):
        yield f"Line {line} may be pending, but was read as a transaction. Remove it if the bank has yet to post it."
    for line in rows.filter(unchecked).filter(description.str.contains(SUBTOTAL))["line"].head(1):
        yield f"Line {line} may be a total, but is not the sum of the rows above it, and was read as a transaction."
    if rows.height > 3 and not rows["description"][1:-1].has_nulls():
        for line in rows[[0, -1]].filter(unchecked, description.is_null())["line"]:
            yield f"Line {line} has no description, unlike the rows beside it. Remove it if it is a balance or a total."


def _with_titles(lines: ClassifiedLines) -> pl.DataFrame:
    """Rows take their account and currency from the nearest title above them, where no column gives it."""
    rows = lines.rows
    for name, titles in lines.from_titles.items():
        if name not in rows.columns or not rows[name].count():
            named = pl.DataFrame({"line": list(titles), name: list(titles.values())})
            rows = rows.drop(name, strict=False).join_asof(named, on="line")
    return rows


def _without_repeated_balances(rows: pl.DataFrame) -> pl.DataFrame:
    """Some banks print today's balance on every row, and some the day's closing balance on each of its rows."""
    if not rows["balance"].count():
        return rows
    if rows.height > 1 and rows["balance"].eq_missing(rows["balance"][0]).all() and rows["amount"].ne(0).all():
        return rows.with_columns(balance=pl.lit(None, pl.Int64))
    keys = [pl.col(key) for key in ("date", *ACCOUNT_KEY) if key in rows.columns]

    def same_day(step: int) -> pl.Expr:
        return pl.all_horizontal(key.eq_missing(key.shift(step)) for key in keys)

    balance, amount = pl.col("balance"), pl.col("amount")
    # A row that was merely listed twice repeats its balance too.
    repeated = (balance == balance.shift()).filter(same_day(1) & (amount != 0) & (amount != amount.shift()))
    repeats = rows.head(SAMPLE_ROWS).select(repeated).to_series()
    if not repeats.count() or not repeats.all():
        return rows
    newest_first = rows["date"][0] > rows["date"][-1]
    return rows.with_columns(pl.when(~same_day(1 if newest_first else -1)).then(balance))


def _choose_date_order(
    rows: pl.DataFrame, lines: pl.Series, dates: ParsedDates, reading: Reading, *, by_balance: bool
) -> pl.DataFrame:
    """Where several date orders fit, choose the only one in which the running balance reconciles."""
    reading.date_order = dates.day_month_order
    if not dates.alternatives:
        return rows
    places = lines.search_sorted(rows["line"])
    readings = {dates.order: rows} | {
        order: rows.with_columns(date=alternative.forward_fill().gather(places))
        for order, alternative in dates.alternatives.items()
    }
    reconciling = [
        order for order, dated in readings.items() if by_balance and not count_mismatches(in_time_order(dated))
    ]
    if len(reconciling) != 1:
        reading.doubt(dates.doubt)
        return rows
    reading.date_order = None if reconciling[0] == "ymd" else reconciling[0]
    return readings[reconciling[0]]


def _stated_balances(rows: pl.DataFrame, lines: ClassifiedLines, conventions: FileConventions) -> list[StatedPeriod]:
    """The opening and closing lines of a table that holds one account."""
    keys = [key for key in ACCOUNT_KEY if key in rows.columns]
    if not lines.stated or rows.select(keys).n_unique() > 1:
        return []
    total = int(rows["amount"].sum())
    owed = conventions.signs.get("balance is owed", False)

    def stated(kind: Summary, sign: int) -> Sequence[tuple[int, int | None]]:
        return [(line, sign * cents) for line, cents in lines.stated.get(kind, [])][:100] or [(1, None)]

    # Each page may carry its own pair of balances, and a card states what is owed.
    pairs = [
        pair
        for sign in ((-1, 1) if owed else (1, -1))
        for pair in product(stated("opening balance", sign), stated("closing balance", sign)[::-1])
    ]
    reconciling = ((a, b) for a, b in pairs if a[1] is not None and a[1] + total == b[1])
    (opening_line, opening), (closing_line, closing) = next(reconciling, pairs[0])
    owner = rows.select(keys).row(0, named=True) if rows.height else {}
    return [StatedPeriod(AccountSummary(**owner, opening=opening, closing=closing), total, opening_line, closing_line)]
