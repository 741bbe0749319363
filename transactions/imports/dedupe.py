"""Which of a file's rows are already stored. Rows are matched per account, by content and by count, so two identical
payments on one day are both real, and an overlapping export adds only what is new."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import polars as pl

from core.text import compact_column
from transactions.imports.date_matching import DATINGS, STATEMENT, choose_datings, redate_periods

DAY = ["account_id", "date"]
CONTENT = [*DAY, "amount"]
REWORDED_SHARE = 0.4
# A shorter id may only count the lines of its file.
MIN_ID_CHARS = 4

# Tests on a pair of rows, in which the stored row's columns end in `_stored`.
_OURS, _THEIRS = pl.col("wording"), pl.col("wording_stored")
IS_CUT = _OURS.str.contains(_THEIRS, literal=True) | _THEIRS.str.contains(_OURS, literal=True)
FORMATS_DIFFER = pl.col("format") != pl.col("format_stored")


class ComparedPeriods(NamedTuple):
    """The `start` and `end` for each `account_id`: of the file, and of each stored `statement_id`."""

    incoming: pl.DataFrame
    stored: pl.DataFrame


class DedupeResult(NamedTuple):
    """`pairs` has the `row` number in `incoming` and the `id` in `stored` of each match, and whether it `is_proven` by
    an id or a balance. `new` and `unmatched` are the rows left over in each."""

    pairs: pl.DataFrame
    new: pl.DataFrame
    unmatched: pl.DataFrame
    incoming: pl.DataFrame
    stored: pl.DataFrame

    @classmethod
    def unpaired(cls, incoming: pl.DataFrame, stored: pl.DataFrame) -> Self:
        pairs = pl.DataFrame(schema={"row": incoming.schema["row"], "id": pl.Int64, "is_proven": pl.Boolean})
        return cls(pairs, incoming, stored, incoming, stored)

    def plus(self, pairs: pl.DataFrame) -> Self:
        return self._replace(
            pairs=pl.concat([self.pairs, pairs.select(self.pairs.columns)]),
            new=self.new.filter(~pl.col("row").is_in(pairs["row"].implode())),
            unmatched=self.unmatched.filter(~pl.col("id").is_in(pairs["id"].implode())),
        )

    def by_dating(self, periods: ComparedPeriods) -> Iterator[tuple[Self, ComparedPeriods]]:
        """For each dating in use, the stored statements that have it, with every row and period dated that way."""
        if "dating" not in self.stored.columns or not len(others := self.stored.filter(pl.col("dating") != "own")):
            yield self, periods
            return
        own = self._replace(unmatched=self.unmatched.filter(dating="own"), stored=self.stored.filter(dating="own"))
        yield own, periods._replace(stored=periods.stored.join(others, on=STATEMENT, how="anti"))
        for dating in others["dating"].unique().sort():
            incoming, stored = self.incoming, self.stored.filter(dating=dating)
            frames = (self.new, self.unmatched.filter(dating=dating), incoming, stored)
            yield (
                type(self)(self.pairs, *(rows.with_columns(date=DATINGS[dating]) for rows in frames)),
                ComparedPeriods(
                    redate_periods(periods.incoming, incoming, dating), redate_periods(periods.stored, stored, dating)
                ),
            )

    def minus(self, pairs: pl.DataFrame) -> Self:
        if pairs.is_empty():
            return self
        return self.unpaired(self.incoming, self.stored).plus(self.pairs.join(pairs, on="row", how="anti"))


def compare(incoming: pl.DataFrame, stored: pl.DataFrame) -> DedupeResult:
    """Both frames are in time order within each account, and have the `format` of each row's file.

    `incoming` has a `row` number, and `stored` an `id` and a `statement_id`.
    """
    incoming, stored = (rows.with_columns(key=pl.col("external_id").replace("", None)) for rows in (incoming, stored))
    if stored.is_empty():
        return DedupeResult.unpaired(incoming, stored)
    incoming, stored = (rows.with_columns(wording=compact_column(pl.col("description"))) for rows in (incoming, stored))
    stored = stored.with_columns(utc_date=pl.lit(None, pl.Date))
    stored = stored.join(choose_datings(incoming, stored), on=STATEMENT, how="left", maintain_order="left")
    stored = stored.with_columns(pl.col("dating").fill_null("own"), pl.col("is_unclear").fill_null(False))
    found = DedupeResult.unpaired(incoming, stored)
    for dating, day in DATINGS.items():
        if len(statements := stored.filter(dating=dating)):
            found = found.plus(_same_day_pairs(found.new.with_columns(date=day), statements.with_columns(date=day)))
    return found


def pair(incoming: pl.DataFrame, stored: pl.DataFrame, keys: list[str], *, is_proof: bool = False) -> pl.DataFrame:
    """Match the first of each `keys` with the first, the second with the second, and so on.

    An export holds the end of its first day. So where one starts, its rows pair with the last of the other's.
    """
    nth = pl.int_range(pl.len()).over(keys)
    left = incoming.drop_nulls(keys).with_columns(nth=nth, ours=pl.len().over(keys))
    right = stored.drop_nulls(keys).select(*keys, "id", pl.col("wording", "key", "format").name.suffix("_stored"))
    if "starts" in left.columns:
        left = left.join(right.group_by(keys).len("theirs"), on=keys)
        surplus = pl.col("theirs").cast(pl.Int64) - pl.col("ours")
        skipped = surplus.clip(0) * pl.col("starts") + surplus.clip(None, 0) * pl.col("stored_starts")
        left = left.with_columns(pl.col("nth") + skipped)
    pairs = left.join(right.with_columns(nth=nth), on=[*keys, "nth"]).with_columns(is_proven=is_proof)
    return pairs.filter((pl.col("key") == pl.col("key_stored")).fill_null(True))  # Different stable ids never match.


def _same_day_pairs(incoming: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    day = pl.col("date")
    first_days = stored.group_by(STATEMENT).agg(day.min()).select(pl.struct(DAY)).to_series()
    incoming = incoming.with_columns(
        starts=day == day.min().over("account_id"), stored_starts=pl.struct(DAY).is_in(first_days.implode())
    )
    incoming = incoming.with_columns(bank_id=pl.when(pl.col("bank_id").str.len_bytes() >= MIN_ID_CHARS).then("bank_id"))
    staggered = _staggered_days(incoming, stored)
    found = DedupeResult.unpaired(incoming, stored)
    for proof in (["key"], ["wording", "balance"], ["balance"], ["bank_id", "wording"]):
        found = found.plus(pair(found.new, found.unmatched, [*CONTENT, *proof], is_proof=True))

    def not_staggered() -> pl.DataFrame:
        return found.new.join(staggered, on=DAY, how="anti", maintain_order="left")

    found = found.plus(pair(not_staggered(), found.unmatched, [*CONTENT, "wording"]))
    return found.plus(_reworded(pair(not_staggered(), found.unmatched, CONTENT), incoming, stored)).pairs


def _staggered_days(incoming: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """The days on which the balances show that one export starts partway through the other's rows, or just after them.

    On those days, rows that look alike but have different balances are different transactions.
    """

    def days(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.group_by(DAY).agg(opening=(pl.col("balance") - pl.col("amount")).first(), reached="balance")

    both = days(incoming).join(days(stored), on=DAY)
    ours, theirs = pl.col("opening"), pl.col("opening_right")
    follows = pl.col("reached_right").list.contains(ours) | pl.col("reached").list.contains(theirs)
    return both.filter(ours != theirs, follows).select(DAY)


def _reworded(candidates: pl.DataFrame, incoming: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """Of the pairs that share only a date and an amount, those that are one transaction described in two ways.

    One description contains the other, or the files are of two formats, or much of the overlap differs like this.
    """
    overlap = incoming.join(stored, on=DAY, how="semi").group_by("account_id").len("overlap")
    count = pl.len().over("account_id")
    is_widespread = (count > 1) & (count >= REWORDED_SHARE * pl.col("overlap"))
    return candidates.join(overlap, on="account_id").filter(IS_CUT | FORMATS_DIFFER | is_widespread)
