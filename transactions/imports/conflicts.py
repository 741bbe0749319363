"""Finding where a file disagrees with stored rows. Such a file is held until a person chooses which to keep."""

from datetime import timedelta
from itertools import starmap
from typing import Any, Literal, NamedTuple

import polars as pl

from transactions.imports.date_matching import STATEMENT
from transactions.imports.dedupe import CONTENT, DAY, FORMATS_DIFFER, IS_CUT, ComparedPeriods, DedupeResult, pair

Keep = Literal["stored", "file", "both"]

# A card payment may be posted some days after its own date, and so be absent from an export that covers that date.
LATE_POSTING = timedelta(days=7)
# The days between a purchase and its posting, over the longest weekend.
REDATING_DAYS = 5
MIN_MATCHES = 3
ROWS_SHOWN = 50


class Conflicts(NamedTuple):
    """`lacking` has the stored rows that the file should hold and does not. `extra` has the file's rows that a
    stored statement should hold and does not, each with that statement as its `winner_id`."""

    lacking: pl.DataFrame
    extra: pl.DataFrame


def find_conflicts(found: DedupeResult, periods: ComparedPeriods) -> Conflicts:
    if periods.stored.is_empty():
        return Conflicts(found.unmatched.clear(), found.new.clear().with_columns(winner_id=0))
    lacking, extra = map(pl.concat, zip(*starmap(_find_conflicts, found.by_dating(periods)), strict=True))
    winners = extra.select("row", "winner_id").unique("row", keep="first")
    return Conflicts(found.unmatched.join(lacking, on="id", how="semi"), found.new.join(winners, on="row").sort("row"))


def _find_conflicts(found: DedupeResult, periods: ComparedPeriods) -> Conflicts:
    day, start, end = pl.col("date"), pl.col("start"), pl.col("end")
    stored_start, stored_end, has_new = pl.col("start_stored"), pl.col("end_stored"), pl.col("has_new")
    both = periods.incoming.join(periods.stored, on="account_id", suffix="_stored")
    busy = found.new.select(DAY).unique().with_columns(has_new=True)
    candidates = found.unmatched.join(both, on=STATEMENT).join(busy, on=DAY, how="left")
    # An export's first and last day may be partial. But of two exports that both run on past a day, one must hold all
    # of the other's rows on it, and likewise of two that both began before it.
    both_run_on = (day == start) & (day < end) & (day < stored_end)
    both_began_before = (day == end) & (day > start) & (day > stored_start)
    is_inside = day.is_between(start, end, closed="none") | (has_new & (both_run_on | both_began_before))
    # Only the newer of two exports may have rows that the bank posted after the other was made.
    is_older = (end < stored_end) | ((end == stored_end) & (start < stored_start))
    posted_since = is_older & (day > end - LATE_POSTING) & has_new.is_null()
    is_changed = pl.struct("account_id", "key").is_in(
        found.new.drop_nulls("key").select(pl.struct("account_id", "key")).to_series().implode()
    )
    redated = _redated(found, both)
    is_redated = pl.col("id").is_in(redated["id"].implode())
    lacking = candidates.filter((is_inside & ~posted_since) | is_changed | is_redated).select(found.unmatched.columns)

    last_settled = stored_end - pl.when(is_older).then(timedelta(days=1)).otherwise(LATE_POSTING)
    days = pl.date_ranges(stored_start, last_settled, closed="right")
    settled = both.select("account_id", "statement_id", date=days).explode("date")
    extra = pl.concat(
        found.new.join(rivals.group_by(keys).agg(winner_id=pl.col("statement_id").min()), on=keys)
        for rivals, keys in ((redated, ["row"]), (lacking, ["account_id", "key"]), (lacking, DAY), (settled, DAY))
    )
    return Conflicts(lacking, extra)


def _redated(found: DedupeResult, both: pl.DataFrame) -> pl.DataFrame:
    """Pairs of leftover rows that differ by a few days, as when one export dates purchases and the other postings.

    A payment that recurs looks the same, so there must be a pair with a row that the other file should have had.
    """
    first, last, margin = pl.col("first"), pl.col("last"), timedelta(REDATING_DAYS)
    shared = both.select(
        *STATEMENT, first=pl.max_horizontal("start", "start_stored"), last=pl.min_horizontal("end", "end_stored")
    ).filter(first <= last)
    is_near = pl.col("date").is_between(first - margin, last + margin)
    new = found.new.join(
        shared.group_by("account_id").agg(first.min(), last.max()), on="account_id", maintain_order="left"
    )
    unmatched = found.unmatched.join(shared, on=STATEMENT, maintain_order="left")
    left = found.unpaired(new.filter(is_near), unmatched.filter(is_near))
    if left.new.is_empty() or left.unmatched.is_empty():
        return left.pairs.with_columns(statement_id=pl.lit(0, pl.Int64))
    for keys in ([*CONTENT, "wording"], CONTENT):
        for lag in sorted({*range(-REDATING_DAYS, REDATING_DAYS + 1)} - {0}, key=abs):
            shifted = left.unmatched.with_columns(pl.col("date") + timedelta(lag))
            left = left.plus(pair(left.new, shifted, keys).filter(IS_CUT | FORMATS_DIFFER))
    pairs = (
        left.pairs.join(found.new.select("row", *DAY), on="row")
        .join(found.unmatched.select("id", "statement_id", date_stored="date"), on="id")
        .join(both, on=STATEMENT)
    )

    def is_expected(closed: Literal["both", "none"]) -> pl.Expr:
        in_stored_period = pl.col("date").is_between("start_stored", "end_stored", closed=closed)
        return in_stored_period | pl.col("date_stored").is_between("start", "end", closed=closed)

    pairs = pairs.filter(is_expected("both"), is_expected("none").any().over("account_id"))
    return pl.concat([pairs, _redated_series(found, pairs)], how="diagonal") if len(pairs) else pairs


def _redated_series(found: DedupeResult, redated: pl.DataFrame) -> pl.DataFrame:
    """The true pairs of daily payments of one amount, each of which was paired with its neighbour of the same date.

    That leaves a row over at each end of the series. Debits and transfers have one date in both exports, so nothing is
    assumed of a statement that has a row whose date cannot have moved.
    """
    day, lag = pl.col("date"), pl.col("lag")
    lags = redated.group_by(STATEMENT).agg(
        pl.col("start_stored", "end_stored").first(), lag=(day - pl.col("date_stored")).mode().min()
    )
    stored = found.stored.join(redated, on="id", how="anti").join(lags, on=STATEMENT).sort("date", "order")
    same_day = found.pairs.join(stored, on="id")
    series = stored.join(same_day, on=[*STATEMENT, "amount", "wording"], how="semi", maintain_order="left")
    incoming = found.incoming.join(redated, on="row", how="anti", maintain_order="left")
    moved = pair(incoming, series.with_columns(day + lag), CONTENT).filter(IS_CUT | FORMATS_DIFFER)
    has_no_partner = (day - lag).is_between("start_stored", "end_stored") & ~pl.col("row").is_in(moved["row"].implode())
    unmoved = same_day.filter(pl.col("is_proven") | has_no_partner)
    return (
        moved.select("row", "id").join(stored.select("id", *STATEMENT), on="id").join(unmoved, on=STATEMENT, how="anti")
    )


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


def first_kind(holds: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The holds to ask about first, since their answer may change the others: the account, then twins, then rows."""
    kinds = ([hold for hold in holds if key in hold] for key in ("other_account", "alike"))
    return next(filter(None, kinds), holds)


def find_wrong_accounts(new: pl.DataFrame, stored: pl.DataFrame) -> list[dict[str, Any]]:
    """A hold for each account whose new rows are largely stored in another account of the same customer."""
    content = ["customer_id", "date", "amount"]
    others = stored.select(*content, other="account_id").unique()
    spans = others.group_by("other").agg(first=pl.col("date").min(), last=pl.col("date").max())
    matches = new.join(others, on=content).filter(pl.col("other") != pl.col("account_id"))
    holds = []
    for account, other, count, first, last in (
        matches.group_by("account_id", "other").len().join(spans, on="other").rows()
    ):
        overlap = new.filter(pl.col("date").is_between(first, last), account_id=account).height
        if repeats_account(count, overlap):
            holds.append({"account": account, "other_account": other, "matches": count})
    return holds


def repeats_account(matches: int, overlap: int, *, min_matches: int = MIN_MATCHES) -> bool:
    """Whether a file is of an account, given that `matches` of its `overlap` rows in the account's period are there."""
    return matches >= min_matches and matches > overlap / 2


def _rows_for_display(rows: pl.DataFrame, place: str) -> list[dict[str, Any]]:
    return rows.head(ROWS_SHOWN).select(place, pl.col("date").cast(pl.String), "amount", "description").to_dicts()
