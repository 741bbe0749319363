"""What monitoring finds on a borrower's statements."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, Self

import polars as pl

from lending.cashflow.books import Books


class Sign(NamedTuple):
    """One thing that happened, such as a new lender, with the ids of its rows.

    `keys` identify it even after its statement is undone and imported again. A level, such as revenue, has none.
    """

    words: str
    rows: tuple[int, ...] = ()
    keys: tuple[str, ...] = ()

    @classmethod
    def of(cls, words: str, rows: pl.DataFrame) -> Self:
        keys = (f"{account}:{day}:{amount}" for account, day, amount in rows.select("account", "date", "amount").rows())
        return cls(words, tuple(rows["id"]), tuple(keys))


@dataclass(frozen=True)
class Observation:
    """The facts that are known. Those in `counts` are the number of their signs, and the others are in `levels`.

    `signs` has the evidence for each level. `statements_to` is the last day that every main account is covered.
    """

    statements_to: date
    counts: Mapping[str, list[Sign]]
    levels: Mapping[str, float | str | None]
    signs: Mapping[str, list[Sign]]

    @property
    def facts(self) -> dict[str, float | str | None]:
        return {**self.levels, **{name: len(signs) for name, signs in self.counts.items()}}


def last_days(books: Books) -> dict[str, date]:
    """The last day that the statements cover, for each account."""
    days = [
        *books.rows.group_by("account").agg(pl.col("date").max()).rows(),
        *((s.account, s.end) for s in books.spans),
    ]
    return dict(sorted(days))
