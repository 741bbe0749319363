"""Statistics on a sample of each column, and tests of which columns add up to a running balance."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from transactions.formats.amounts import detect_decimal_mark, is_amount, is_blank, read_amounts
from transactions.formats.balances import count_reconciled
from transactions.formats.dates import is_date
from transactions.formats.tabular.headings import parse_heading


@dataclass
class ColumnSample:
    """One column of the sample."""

    index: int
    name: str
    cells: list[str]

    @cached_property
    def ranks(self) -> dict[str, int]:
        return parse_heading(self.name).ranks

    @cached_property
    def values(self) -> list[str]:
        return [text for text in self.cells if text and not is_blank(text)]

    def share(self, test: Callable[[str], object]) -> float:
        return sum(bool(test(text)) for text in self.values) / max(len(self.values), 1)

    def half_pass(self, test: Callable[[str], object]) -> bool:
        """As `share(test) >= 0.5`, but it stops once that is settled."""
        passed = 0
        for tried, text in enumerate(self.values, 1):
            passed += bool(test(text))
            if 2 * passed >= len(self.values) or 2 * (tried - passed) > len(self.values):
                break
        return 2 * passed >= len(self.values) > 0

    @cached_property
    def holds_dates(self) -> bool:
        return 2 * len(self.values) >= len(self.cells) and self.half_pass(is_date)

    @cached_property
    def holds_numbers(self) -> bool:
        return self.half_pass(is_amount)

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
        return read_amounts(texts, detect_decimal_mark([texts]) or ".", rounded=True)["cents"]


def are_complementary(first: ColumnSample, second: ColumnSample) -> bool:
    """Whether nearly every row has an amount in just one of the two columns."""
    one_each = (first.cents.fill_null(0) != 0) ^ (second.cents.fill_null(0) != 0)
    return one_each.sum() >= 0.9 * len(one_each) and bool(first.cents.abs().sum() and second.cents.abs().sum())


def net_amounts(reading: dict[str, ColumnSample]) -> pl.Series:
    """The signed amounts that these columns give. `reading` maps "amount", "debit" or "credit" to a column."""
    if "amount" in reading:
        return reading["amount"].cents
    sides = (reading[name].cents.abs() * sign for name, sign in (("credit", 1), ("debit", -1)) if name in reading)
    return pl.select(pl.sum_horizontal(sides)).to_series()


def balance_score(amounts: pl.Series, balance: ColumnSample) -> float:
    """How many rows move the balance by their amount. A match that ignores signs scores slightly less."""
    rows = pl.DataFrame({"amount": amounts.fill_null(0), "balance": balance.cents})
    stated = rows.drop_nulls()
    moved, size = stated["balance"].diff().abs(), stated["amount"].abs()
    unsigned = max(int(((moved == sizes) & (moved > 0)).sum()) for sizes in (size, size.shift()))
    return max(count_reconciled(rows), count_reconciled(stated), unsigned - 0.5)


def fits_balance(amounts: pl.Series, balance: ColumnSample) -> bool:
    """Whether the balance follows these amounts too often for chance."""
    # Only the first rows of a large file's sample are consecutive.
    return (
        len(set(balance.values)) > 1 and balance_score(amounts, balance) >= max(min(len(balance.values) - 1, 80), 1) / 2
    )


def balance_runs_across(amounts: pl.Series, balance: ColumnSample, owner: ColumnSample) -> bool:
    """Whether the balance runs on from one value of `owner` to the next, so that they are not separate accounts."""
    rows = pl.DataFrame({"amount": amounts.fill_null(0), "balance": balance.cents})
    return count_reconciled(rows) > count_reconciled(rows.with_columns(account=pl.Series(owner.cells)))
