"""A statement from a grid of cells, whatever file the grid came from."""

from collections.abc import Iterator, Sequence
from itertools import product

import polars as pl

from transactions.formats.assembly import StatementFacts, complete
from transactions.formats.balances import count_misfits, in_time_order
from transactions.formats.dates import ParsedDates
from transactions.formats.phrases import MAYBE_PENDING, Summary
from transactions.formats.reading import ACCOUNT_KEY, AccountSummary, Options, Reading
from transactions.formats.tabular.cells import Decisions, read_cells
from transactions.formats.tabular.columns import choose_columns
from transactions.formats.tabular.grid import read_grid
from transactions.formats.tabular.lines import Lines, Sifter
from transactions.formats.tabular.signs import WITNESS_ROWS, sign_amounts
from transactions.formats.tabular.table import Table, find_table


def read(data: bytes, options: Options) -> Reading:
    return read_statement(find_table(read_grid(data)), "csv", options, Decisions())


def read_statement(table: Table, format_name: str, options: Options, decisions: Decisions) -> Reading:
    reading = Reading(format_name, pl.DataFrame())
    mapping, doubts = (decisions.mapping, []) if decisions.mapping else choose_columns(table, options.mapping)
    decisions.mapping = mapping
    reading.layout = table.layout(mapping)
    cells = read_cells(table, mapping, options, decisions, rounded=False)
    lines = Sifter(table, mapping, cells).sift()
    reading.skipped = lines.skipped
    reading.doubt(*doubts, *cells.doubts, *_doubtful_rows(lines.rows))

    opening = next((cents for _, cents in lines.stated.get("opening balance", [])), None)
    rows = sign_amounts(_with_titles(lines), opening, reading, decisions)
    rows = _without_repeated_balances(rows)
    reading.rows = _settle_date_order(rows, cells.frame["line"], cells.dates, reading, by_balance=not decisions.dates)
    complete(reading, _stated_balances(reading.rows, lines, decisions), options)
    if lines.unproven and not reading.reconciled:
        raise lines.unproven[0]
    if outside := [error for error in lines.unproven if not rows["line"][0] <= error.line <= rows["line"][-1]]:
        reading.doubt(f"{outside[0]} It was skipped, and no balance shows that it moved no money.")
    return reading


def _doubtful_rows(rows: pl.DataFrame) -> Iterator[str]:
    """Rows that may have moved no money, where no balance of their own can tell."""
    if "customer" in rows.columns:
        return
    unchecked, description = pl.col("balance").is_null(), pl.col("description")
    for line in rows.filter(unchecked).filter(description.str.contains(MAYBE_PENDING))["line"].head(1):
        yield f"Line {line} may be pending, but was read as a transaction. Remove it if the bank has yet to post it."
    if rows.height > 3 and not rows["description"][1:-1].has_nulls():
        for line in rows[[0, -1]].filter(unchecked, description.is_null())["line"]:
            yield f"Line {line} has no description, unlike the rows beside it. Remove it if it is a balance or a total."


def _with_titles(lines: Lines) -> pl.DataFrame:
    """Rows take their account and currency from the nearest title above them, where no column gives it."""
    rows = lines.rows
    for name, titles in lines.titled.items():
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
    repeats = rows.head(WITNESS_ROWS).select(repeated).to_series()
    if not repeats.count() or not repeats.all():
        return rows
    newest_first = rows["date"][0] > rows["date"][-1]
    return rows.with_columns(pl.when(~same_day(1 if newest_first else -1)).then(balance))


def _settle_date_order(
    rows: pl.DataFrame, lines: pl.Series, dates: ParsedDates, reading: Reading, *, by_balance: bool
) -> pl.DataFrame:
    """Where two orders fit every date, the right one is that under which the balances run on in time."""
    reading.date_order = dates.day_month_order
    if not dates.rivals:
        return rows
    places = lines.search_sorted(rows["line"])
    readings = {dates.order: rows} | {
        order: rows.with_columns(date=rival.forward_fill().gather(places)) for order, rival in dates.rivals.items()
    }
    tying = [order for order, dated in readings.items() if by_balance and not count_misfits(in_time_order(dated))]
    if len(tying) != 1:
        reading.doubt(dates.doubt)
        return rows
    reading.date_order = None if tying[0] == "ymd" else tying[0]
    return readings[tying[0]]


def _stated_balances(rows: pl.DataFrame, lines: Lines, decisions: Decisions) -> list[StatementFacts]:
    """The opening and closing lines of a table that holds one account."""
    keys = [key for key in ACCOUNT_KEY if key in rows.columns]
    if not lines.stated or rows.select(keys).n_unique() > 1:
        return []
    total = int(rows["amount"].sum())
    owed = decisions.signs.get("balance is owed", False)

    def stated(kind: Summary, sign: int) -> Sequence[tuple[int, int | None]]:
        return [(line, sign * cents) for line, cents in lines.stated.get(kind, [])][:100] or [(1, None)]

    # Each page may carry its own pair of balances, and a card states what is owed.
    pairs = [
        pair
        for sign in ((-1, 1) if owed else (1, -1))
        for pair in product(stated("opening balance", sign), stated("closing balance", sign)[::-1])
    ]
    tying = ((a, b) for a, b in pairs if a[1] is not None and a[1] + total == b[1])
    (opening_line, opening), (closing_line, closing) = next(tying, pairs[0])
    owner = rows.select(keys).row(0, named=True) if rows.height else {}
    return [
        StatementFacts(AccountSummary(**owner, opening=opening, closing=closing), total, opening_line, closing_line)
    ]
