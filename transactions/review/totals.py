"""Totals of a set of transactions by currency and category."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet, Sum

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
    parts = Split.in_force().filter(transaction__in=rows.filter(label__isnull=False).values("pk"))
    whole = rows.exclude(pk__in=parts.values("transaction")).order_by().values_list("currency", "category")
    chosen = parts if categories is None else parts.filter(category__in=categories)
    of_parts = chosen.values_list("transaction__currency", "category")
    groups = [
        *whole.annotate(Count("pk"), ins=received, outs=paid),
        *of_parts.annotate(Count("transaction", distinct=True), ins=received, outs=paid),
    ]
    names, totals = Category.objects.in_bulk(), []
    for currency, count in rows.order_by("currency").values_list("currency").annotate(Count("pk")):
        counts, ins, outs = Counter[str](), Counter[str](), Counter[str]()
        for _, code, *sums in (group for group in groups if group[0] == currency):
            for counter, value in zip((counts, ins, outs), sums, strict=True):
                counter[code] += value
        lines = [CategoryTotal(names[code], counts[code], ins[code] + outs[code]) for code in counts]
        lines.sort(key=lambda line: (line.amount < 0, -abs(line.amount)))
        totals.append(Totals(currency, count, ins.total(), -outs.total(), lines))
    return totals
