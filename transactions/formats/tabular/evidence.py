"""What a sample of a table shows about each column, and about which columns add up together."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from transactions.formats.amounts import is_amount, is_blank, proven_mark, read_amounts
from transactions.formats.balances import count_ties
from transactions.formats.dates import is_date
from transactions.formats.tabular.headings import understand


@dataclass
class ColumnEvidence:
    """One column of the sample."""

    index: int
    name: str
    cells: list[str]

    @cached_property
    def ranks(self) -> dict[str, int]:
        return understand(self.name).ranks

    @cached_property
    def values(self) -> list[str]:
        return [text for text in self.cells if text and not is_blank(text)]

    def share(self, test: Callable[[str], object]) -> float:
        return sum(bool(test(text)) for text in self.values) / max(len(self.values), 1)

    @cached_property
    def holds_dates(self) -> bool:
        return self.share(is_date) >= 0.5 and 2 * len(self.values) >= len(self.cells)

    @cached_property
    def holds_numbers(self) -> bool:
        return self.share(is_amount) >= 0.5

    @cached_property
    def holds_money(self) -> bool:
        """Numbers with cents or signs, which ids and counters lack."""
        return self.holds_numbers and self.share(lambda text: not text.strip("'").isdigit()) > 0

    @cached_property
    def holds_words(self) -> bool:
        return (
            self.share(lambda text: re.search(r"[^\W\d_]{2}", text) and not is_amount(text) and not is_date(text)) > 0.3
        )

    @property
    def is_full(self) -> bool:
        return len(self.values) == len(self.cells)

    @property
    def is_nearly_full(self) -> bool:
        return len(self.values) >= max(0.95 * len(self.cells), 1)

    @cached_property
    def cents(self) -> pl.Series:
        texts = pl.Series(self.cells, dtype=pl.String)
        return read_amounts(texts, proven_mark([texts]) or ".", rounded=True)["cents"]


def alternate(first: ColumnEvidence, second: ColumnEvidence) -> bool:
    """Whether nearly every row has an amount in just one of the two columns."""
    one_each = (first.cents.fill_null(0) != 0) ^ (second.cents.fill_null(0) != 0)
    return one_each.sum() >= 0.9 * len(one_each) and bool(first.cents.abs().sum() and second.cents.abs().sum())


def net(reading: dict[str, ColumnEvidence]) -> pl.Series:
    """The amounts that these columns give, by the field that each is taken for."""
    if "amount" in reading:
        return reading["amount"].cents
    sides = (reading[name].cents.abs() * sign for name, sign in (("credit", 1), ("debit", -1)) if name in reading)
    return pl.select(pl.sum_horizontal(sides)).to_series()


def ties(amounts: pl.Series, balance: ColumnEvidence) -> float:
    """How many rows move the balance by their amount. One that does so with the wrong sign counts for a little less."""
    rows = pl.DataFrame({"amount": amounts.fill_null(0), "balance": balance.cents})
    stated = rows.drop_nulls()
    moved, size = stated["balance"].diff().abs(), stated["amount"].abs()
    unsigned = max(int(((moved == sizes) & (moved > 0)).sum()) for sizes in (size, size.shift()))
    return max(count_ties(rows), count_ties(stated), unsigned - 0.5)


def proves(amounts: pl.Series, balance: ColumnEvidence) -> bool:
    """Whether the balance follows these amounts too often for chance."""
    # A sample of a large file is consecutive only at its top.
    return len(set(balance.values)) > 1 and ties(amounts, balance) >= max(min(len(balance.values) - 1, 80), 1) / 2


def runs_across(amounts: pl.Series, balance: ColumnEvidence, owner: ColumnEvidence) -> bool:
    """Whether the balance runs on from one value of `owner` to the next, so that they are not separate accounts."""
    rows = pl.DataFrame({"amount": amounts.fill_null(0), "balance": balance.cents})
    return count_ties(rows) > count_ties(rows.with_columns(account=pl.Series(owner.cells)))
