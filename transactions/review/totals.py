"""Totals of a set of transactions by currency and category."""

from collections.abc import Collection
from typing import NamedTuple

import polars as pl

from core.db import bulk
from transactions.ledger.models import Category, Split

TOTALLED_FIELDS = ("id", "currency", "category_id", "amount", "label_id")


class CategoryTotal(NamedTuple):
    category: Category
    rows: int
    amount: int


class Totals(NamedTuple):
    currency: str
    rows: int
    money_in: int
    money_out: int
    lines: list[CategoryTotal]


def totals_of(rows: pl.DataFrame, *, categories: Collection[str] | None = None) -> list[Totals]:
    """One `Totals` for each currency, with money in first and then by size. `rows` have the `TOTALLED_FIELDS`.

    A split row counts by its parts, and once in each of their categories. Parts outside `categories` are left out.
    """
    labelled = rows["id"].filter(rows["label_id"].is_not_null())
    parts = bulk.load_where_in(
        Split.in_force(),
        "transaction",
        labelled,
        *("category_id", "amount"),
        id="transaction_id",
        currency="transaction__currency",
    )
    whole = rows.select(parts.columns).join(parts, on="id", how="anti")
    chosen = parts if categories is None else parts.filter(pl.col("category_id").is_in(list(categories)))
    amount = pl.col("amount")
    by_category = (
        pl.concat([whole, chosen])
        .group_by("currency", "category_id")
        .agg(amount.sum(), rows=pl.col("id").n_unique(), money_in=amount.clip(lower_bound=0).sum())
        .sort(amount < 0, -amount.abs(), "category_id")
    )
    names, totals = Category.objects.in_bulk(), []
    for currency, count in sorted(rows["currency"].value_counts().rows()):
        own = by_category.filter(currency=currency)
        lines = [CategoryTotal(names[code], *sums) for code, *sums in own["category_id", "rows", "amount"].rows()]
        money_in = int(own["money_in"].sum())
        totals.append(Totals(currency, count, money_in, money_in - int(own["amount"].sum()), lines))
    return totals
