"""Telling accounts apart by their balances, in a file that gives no number for them or one that is spoilt.

A section is a sheet, the rows under a title, or one run of balances.
"""

import polars as pl

from transactions.formats.balances import can_be_checked, find_breaks, in_time_order, is_one_account
from transactions.formats.reading import Reading
from transactions.formats.tabular.repeats import HAND_MADE_ROWS

_MOST_SECTIONS = 60
# A spreadsheet saves a long number in a CSV file as 7.32001E+11, which is little more than its BSB.
_ROUNDED_NUMBER = r"^\d([.,]\d+)?[Ee]\+\d\d$"


def with_table_accounts(rows: pl.DataFrame, titles: list[tuple[int, str]], reading: Reading) -> pl.DataFrame:
    """The rows of one table, in the file's order, with an account for each section that needs one."""
    if rows.is_empty() or rows.height > HAND_MADE_ROWS or "customer" in rows.columns:
        return rows
    if "account" in rows.columns and rows["account"].count():
        return _with_rounded_numbers_parted(rows, reading)
    if len(titles) < 2:
        return rows
    named = pl.DataFrame([(line, " ".join(text.split())) for line, text in titles], ["line", "section"], orient="row")
    return with_section_accounts(rows, rows.select("line").join_asof(named, on="line")["section"], reading)


def with_section_accounts(rows: pl.DataFrame, sections: pl.Series, reading: Reading) -> pl.DataFrame:
    """Sections that each tie, and run side by side on different balances, become accounts under their names.

    One that carries on from another is of its account. Anything less clear leaves the rows as they are.
    """
    if sections.has_nulls() or not 1 < sections.n_unique() <= _MOST_SECTIONS or not is_one_account(rows):
        return rows
    parts = rows.with_columns(account=sections).with_row_index("place").partition_by("account")
    if not rows["balance"].count() or _ties(rows):
        return rows
    accounts: list[pl.DataFrame] = []
    for part in sorted(parts, key=lambda part: part["date"].cast(pl.Int32).sort()[0]):
        longer = (pl.concat([one, part.with_columns(account=pl.lit(one["account"][0]))]) for one in accounts)
        if continued := next(((at, both) for at, both in enumerate(longer) if _ties(both)), None):
            accounts[continued[0]] = continued[1]
        elif _ties(part) and all(_overlap(part, one) for one in accounts):
            accounts.append(part)
        else:
            return rows
    names = ", ".join(repr(one["account"][0]) for one in accounts)
    reading.warnings.append(f"Its balances show {len(accounts)} accounts, which were read apart: {names}.")
    return pl.concat(accounts).sort("place").drop("place")


def _with_rounded_numbers_parted(rows: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    """One rounded number may stand for several accounts, which the bank lists one after another."""
    if not rows["account"].str.contains(_ROUNDED_NUMBER).any() or rows["account"].n_unique() > _MOST_SECTIONS:
        return rows
    moved, amount = pl.col("balance").diff(), pl.col("amount")
    run = ((moved != amount) & (moved != -amount.shift())).fill_null(False).cum_sum() + 1
    name = pl.when(run == 1).then("account").otherwise(pl.format("{} ({})", "account", run))
    return pl.concat(
        with_section_accounts(part, part.select(name).to_series(), reading)
        if part["account"].str.contains(_ROUNDED_NUMBER).any()
        else part
        for part in rows.partition_by("account")
    ).sort("line")


def _ties(rows: pl.DataFrame) -> bool:
    ordered = in_time_order(rows)
    return can_be_checked(ordered) and not find_breaks(ordered)


def _overlap(one: pl.DataFrame, other: pl.DataFrame) -> bool:
    """Whether they have more in common than a day on which they meet."""
    first, second = one["date"].sort(), other["date"].sort()
    return bool(max(first[0], second[0]) < min(first[-1], second[-1]))
