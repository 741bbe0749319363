"""Totals of a set of transactions by currency and category."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from django.db.models import Case, Count, Q, QuerySet, Sum, When

from transactions.ledger.models import Category, Split, Transaction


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


def totals_of(rows: QuerySet[Transaction], *, categories: Collection[str] | None = None) -> list[Totals]:
    """One `Totals` for each currency, with money in first and then by size.

    A split row counts by its parts, and once in each of their categories. Parts outside `categories` are left out.
    """
    received, paid = (Sum("amount", filter=side, default=0) for side in (Q(amount__gt=0), Q(amount__lt=0)))
    is_split = Case(When(label=None, then=False), default=Q(pk__in=Split.in_force().values("transaction")))
    by_category = rows.order_by().annotate(is_split=is_split).values_list("currency", "category", "is_split")
    groups, row_counts, has_parts = [], Counter[str](), False
    for currency, code, split, count, *sums in by_category.annotate(Count("pk"), ins=received, outs=paid):
        row_counts[currency] += count
        has_parts |= split
        groups += [] if split else [(currency, code, count, *sums)]
    if has_parts:
        parts = Split.in_force().filter(transaction__in=rows.filter(label__isnull=False).values("pk"))
        chosen = parts if categories is None else parts.filter(category__in=categories)
        of_parts = chosen.values_list("transaction__currency", "category")
        groups += of_parts.annotate(Count("transaction", distinct=True), ins=received, outs=paid)
    names, totals = Category.objects.in_bulk(), []
    for currency, count in sorted(row_counts.items()):
        counts, ins, outs = Counter[str](), Counter[str](), Counter[str]()
        for _, code, *sums in (group for group in groups if group[0] == currency):
            for counter, value in zip((counts, ins, outs), sums, strict=True):
                counter[code] += value
        lines = [CategoryTotal(names[code], counts[code], ins[code] + outs[code]) for code in counts]
        lines.sort(key=lambda line: (line.amount < 0, -abs(line.amount)))
        totals.append(Totals(currency, count, ins.total(), -outs.total(), lines))
    return totals
