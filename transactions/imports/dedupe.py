"""Which of a file's rows are already stored. Rows are matched per account, by content and by count, so two identical
payments on one day are both real, and an overlapping export adds only what is new."""

from typing import NamedTuple

import polars as pl

from core.text import compact_column

DAY = ["account_id", "date"]
CONTENT = [*DAY, "amount"]
REWORDED_SHARE = 0.4


class DedupeResult(NamedTuple):
    """`pairs` has the `row` number in the file and the stored `id` of each match. `new` and `unmatched` are the rows
    left over in the file and in the store."""

    pairs: pl.DataFrame
    new: pl.DataFrame
    unmatched: pl.DataFrame


def compare(incoming: pl.DataFrame, stored: pl.DataFrame) -> DedupeResult:
    """Both frames are in time order within each account. `incoming` has a `row` number, and `stored` an `id`."""
    no_pairs = pl.DataFrame(schema={"row": incoming.schema["row"], "id": pl.Int64})
    incoming, stored = (rows.with_columns(key=pl.col("external_id").replace("", None)) for rows in (incoming, stored))
    if stored.is_empty():
        return DedupeResult(no_pairs, incoming, stored)
    incoming, stored = (rows.with_columns(wording=compact_column(pl.col("description"))) for rows in (incoming, stored))
    staggered = _staggered_days(incoming, stored)
    found = DedupeResult(no_pairs, incoming, stored)
    for extra_keys in (["key"], ["wording", "balance"], ["balance"]):
        found = _with_pairs(found, _pair(found.new, found.unmatched, [*CONTENT, *extra_keys]))

    def not_staggered() -> pl.DataFrame:
        return found.new.join(staggered, on=DAY, how="anti", maintain_order="left")

    found = _with_pairs(found, _pair(not_staggered(), found.unmatched, [*CONTENT, "wording"]))
    return _with_pairs(found, _reworded(_pair(not_staggered(), found.unmatched, CONTENT), incoming, stored))


def _pair(incoming: pl.DataFrame, stored: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Match the first of each `keys` with the first, the second with the second, and so on."""
    nth = pl.int_range(pl.len()).over(keys)
    left = incoming.drop_nulls(keys).with_columns(nth=nth)
    right = stored.drop_nulls(keys).with_columns(nth=nth).select(*keys, "nth", "id", other="wording", other_key="key")
    pairs = left.join(right, on=[*keys, "nth"])
    return pairs.filter((pl.col("key") == pl.col("other_key")).fill_null(True))  # Different stable ids never match.


def _with_pairs(found: DedupeResult, pairs: pl.DataFrame) -> DedupeResult:
    return DedupeResult(
        pl.concat([found.pairs, pairs.select("row", "id")]),
        found.new.filter(~pl.col("row").is_in(pairs["row"].implode())),
        found.unmatched.filter(~pl.col("id").is_in(pairs["id"].implode())),
    )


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

    Either one description contains the other, or much of the overlap differs like this, as when one period arrives in
    two formats.
    """
    overlap = incoming.join(stored, on=DAY, how="semi").group_by("account_id").len("overlap")
    ours, theirs, count = pl.col("wording"), pl.col("other"), pl.len().over("account_id")
    is_cut = ours.str.contains(theirs, literal=True) | theirs.str.contains(ours, literal=True)
    is_other_format = (count > 1) & (count >= REWORDED_SHARE * pl.col("overlap"))
    return candidates.join(overlap, on="account_id").filter(is_cut | is_other_format)
