"""Totals of a set of transactions by currency and category."""

from collections import Counter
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


def totals_of(rows: QuerySet[Transaction]) -> list[Totals]:
    """One `Totals` for each currency, with money in first and then by size. A split row is counted by its parts."""
    received, paid = (Sum("amount", filter=side, default=0) for side in (Q(amount__gt=0), Q(amount__lt=0)))
    whole = list(rows.order_by().values_list("currency", "category").annotate(Count("pk"), ins=received, outs=paid))
    counts = Counter({(currency, code): count for currency, code, count, *_ in whole})
    amounts = Counter({(currency, code): ins + outs for currency, code, _, ins, outs in whole})
    parts = Split.in_force().filter(transaction__in=rows.filter(label__isnull=False).values("pk"))
    for currency, of_row, code, amount in parts.values_list(
        "transaction__currency", "transaction__category", "category", "amount"
    ):
        amounts[currency, of_row] -= amount
        amounts[currency, code] += amount
        counts[currency, code] += code != of_row

    categories, totals = Category.objects.in_bulk(), []
    for currency in sorted({currency for currency, _ in amounts}):
        lines = [CategoryTotal(categories[key[1]], counts[key], amounts[key]) for key in amounts if key[0] == currency]
        lines.sort(key=lambda line: (line.amount < 0, -abs(line.amount)))
        count, ins, outs = map(sum, zip(*(group[2:] for group in whole if group[0] == currency), strict=True))
        totals.append(Totals(currency, count, ins, -outs, lines))
    return totals
