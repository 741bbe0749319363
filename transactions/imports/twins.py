"""Telling a repeated row from a twin payment, where two exports meet.

An export may start or end partway through a day. So where two share only that day, rows that look alike may be one
payment or two. Ids and balances decide it, and otherwise a person must.
"""

from itertools import starmap
from typing import Any

import polars as pl

from transactions.imports.conflicts import MIN_MATCHES, ROWS_SHOWN
from transactions.imports.date_matching import STATEMENT
from transactions.imports.dedupe import FORMATS_DIFFER, IS_CUT, ComparedPeriods, DedupeResult

# Basiq's ids change when it refreshes an account, and some banks make up a new FITID for each download.
FORMATS_WITH_LASTING_IDS = ("csv", "xlsx", "xls", "ods", "html")


def find_twins(found: DedupeResult, periods: ComparedPeriods) -> tuple[DedupeResult, pl.DataFrame]:
    """`found` without the pairs that a bank's ids tell apart, and those of its other pairs that may be twins."""
    if found.pairs["is_proven"].all():
        return found, found.pairs.clear().with_columns(account_id=0, line=0)
    apart, alike = map(pl.concat, zip(*starmap(_find_twins, found.by_dating(periods)), strict=True))
    return found.minus(apart), alike.update(found.incoming.select("row", "date"), on="row").sort("row")


def _find_twins(found: DedupeResult, periods: ComparedPeriods) -> tuple[pl.DataFrame, pl.DataFrame]:
    shared = ["date", "description", "wording", "bank_id", "format"]
    pairs = (
        found.pairs.join(found.incoming.select("row", "line", "account_id", "amount", *shared), on="row")
        .join(
            found.stored.select("id", "statement_id", "order", "is_unclear", pl.col(shared).name.suffix("_stored")),
            on="id",
        )
        .join(periods.incoming, on="account_id")
        .join(periods.stored, on=STATEMENT, suffix="_stored")
        .sort("row")
    )
    meets = (
        (pl.min_horizontal("end", "end_stored") <= pl.max_horizontal("start", "start_stored"))
        & ~pl.col("date").is_between("start_stored", "end_stored", closed="none")
        & ~pl.col("date_stored").is_between("start", "end", closed="none")
    )
    ids_differ = (pl.col("bank_id") != pl.col("bank_id_stored")).fill_null(False) & ~FORMATS_DIFFER
    ids_changed = (ids_differ & (pl.col("is_proven") | ~meets)).any().over("account_id")
    ids_last = pl.col("format").is_in(FORMATS_WITH_LASTING_IDS) & ~pl.col("account_id").is_in(_reused_ids(found))
    apart = pairs.filter(meets, ids_differ, ids_last, ~ids_changed)
    # A run of several different payments, in the same order in both files, does not come twice in a day or two.
    is_run = (pl.col("amount").filter(IS_CUT | FORMATS_DIFFER).n_unique() >= MIN_MATCHES) & (
        pl.col("order").diff() > 0
    ).all()
    meeting = pairs.filter(meets | pl.col("is_unclear")).join(apart, on="row", how="anti", maintain_order="left")
    return apart, meeting.filter(~pl.col("is_proven"), ~is_run.over(STATEMENT))


def describe_twins(twins: pl.DataFrame) -> list[dict[str, Any]]:
    """One hold for each account with rows that may be twins, in the form of `Statement.holds`."""
    return [
        {
            "account": account,
            "alike": len(rows),
            "alike_lines": rows["line"].to_list(),
            "alike_rows": rows.head(ROWS_SHOWN)
            .select("line", "id", pl.col("date").cast(pl.String), "amount", "description", stored="description_stored")
            .to_dicts(),
        }
        for (account,), rows in twins.partition_by("account_id", as_dict=True).items()
    ]


def _reused_ids(found: DedupeResult) -> list[int]:
    """The accounts where one id is on two different rows, as when an export only numbers its lines."""
    rows = pl.concat(
        frame.drop_nulls("bank_id").select("account_id", "format", "bank_id", "date", "amount")
        for frame in (found.incoming, found.stored)
    ).filter(format=found.incoming["format"].first())
    return rows.unique().filter(pl.len().over("account_id", "bank_id") > 1)["account_id"].unique().to_list()
