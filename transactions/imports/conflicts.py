"""Finding where a file disagrees with stored rows. Such a file is held until a person chooses which to keep."""

from datetime import timedelta
from typing import Any, Literal, NamedTuple

import polars as pl

from core.text import compact_column
from transactions.imports.dedupe import DAY, DedupeResult

Keep = Literal["stored", "file", "both"]

# A card payment may be posted some days after its own date, and so be absent from an export that covers that date.
LATE_POSTING = timedelta(days=7)
MIN_MATCHES = 3
ROWS_SHOWN = 50


class Conflicts(NamedTuple):
    """`lacking` has the stored rows that the file should hold and does not. `extra` has the file's rows that a
    stored statement should hold and does not, each with that statement as its `winner_id`."""

    lacking: pl.DataFrame
    extra: pl.DataFrame


def find_conflicts(found: DedupeResult, periods: pl.DataFrame, covered: pl.DataFrame) -> Conflicts:
    """`periods` has the file's `start` and `end` for each account, and `covered` those of each stored statement."""
    if covered.is_empty():
        return Conflicts(found.unmatched.clear(), found.new.clear().with_columns(winner_id=0))
    day, start, end = pl.col("date"), pl.col("start"), pl.col("end")
    busy = found.new.select(DAY).unique().with_columns(has_new=True)
    candidates = (
        found.unmatched.join(periods, on="account_id")
        .join(covered, on=["account_id", "statement_id"], how="left", suffix="_stored")
        .join(busy, on=DAY, how="left")
    )
    # An export's first and last day may be partial. But of two exports that both run on past a day, one must hold all
    # of the other's rows on it, and likewise of two that both began before it.
    both_run_on = (day == start) & (day < end) & (day < pl.col("end_stored"))
    both_began_before = (day == end) & (day > start) & (day > pl.col("start_stored"))
    is_inside = day.is_between(start, end, closed="none") | (pl.col("has_new") & (both_run_on | both_began_before))
    is_changed = pl.struct("account_id", "key").is_in(
        found.new.drop_nulls("key").select(pl.struct("account_id", "key")).to_series().implode()
    )
    lacking = candidates.filter(is_inside | is_changed).select(found.unmatched.columns)

    days = pl.date_ranges(start, end - LATE_POSTING, closed="right")
    settled = covered.select("account_id", "statement_id", date=days).explode("date")
    extra = pl.concat(
        found.new.join(rivals.group_by(keys).agg(winner_id=pl.col("statement_id").min()), on=keys)
        for rivals, keys in ((lacking, ["account_id", "key"]), (lacking, DAY), (settled, DAY))
    )
    return Conflicts(lacking, extra.unique("row", keep="first").sort("row"))


def describe_conflicts(conflicts: Conflicts, *, fraud_labelled: pl.Series) -> list[dict[str, Any]]:
    """One hold for each account in conflict, in the form of `Statement.holds`. `fraud_labelled` holds row ids."""
    holds = []
    for account in sorted({*conflicts.lacking["account_id"], *conflicts.extra["account_id"]}):
        lacking, extra = (rows.filter(account_id=account).sort("date", maintain_order=True) for rows in conflicts)
        holds.append(
            {
                "account": account,
                "lacking": len(lacking),
                "extra": len(extra),
                "reviewed": lacking["label_id"].count(),
                "marked": lacking["id"].is_in(fraud_labelled.implode()).sum(),
                "lacking_rows": _rows_for_display(lacking, "id"),
                "extra_rows": _rows_for_display(extra, "line"),
            }
        )
    return holds


def find_wrong_accounts(new: pl.DataFrame, stored: pl.DataFrame) -> list[dict[str, Any]]:
    """A hold for each account whose new rows are largely stored in another account of the same customer."""
    content = ["customer_id", "date", "amount", "wording"]
    if stored.is_empty():
        return []
    ours, theirs = (rows.with_columns(wording=compact_column(pl.col("description"))) for rows in (new, stored))
    others = theirs.select(*content, other="account_id").unique()
    spans = others.group_by("other").agg(first=pl.col("date").min(), last=pl.col("date").max())
    matches = ours.join(others, on=content).filter(pl.col("other") != pl.col("account_id"))
    holds = []
    for account, other, count, first, last in (
        matches.group_by("account_id", "other").len().join(spans, on="other").rows()
    ):
        overlap = ours.filter(pl.col("date").is_between(first, last), account_id=account).height
        if repeats_account(count, overlap):
            holds.append({"account": account, "other_account": other, "matches": count})
    return holds


def repeats_account(matches: int, overlap: int, *, min_matches: int = MIN_MATCHES) -> bool:
    """Whether a file is of an account, given that `matches` of its `overlap` rows in the account's period are there."""
    return matches >= min_matches and matches > overlap / 2


def _rows_for_display(rows: pl.DataFrame, place: str) -> list[dict[str, Any]]:
    return rows.head(ROWS_SHOWN).select(place, pl.col("date").cast(pl.String), "amount", "description").to_dicts()
