from datetime import date, timedelta

from transactions.ledger.models import Category, Transaction


def weekly(count, amount, description, *, start=date(2026, 1, 5)):
    return [(str(start + timedelta(weeks=week)), amount, description) for week in range(count)]


def category(code):
    return Category.objects.get(pk=code)


def among(*rows):
    return Transaction.objects.filter(pk__in=[row.pk for row in rows])


def states(rows):
    return set(among(*rows).values_list("category", "source"))
