"""The rows on either side of a transaction in its account."""

from transactions.ledger.models import Transaction

NEARBY = 5


def neighbouring_rows(row: Transaction) -> list[Transaction]:
    rows = Transaction.objects.ready().filter(account=row.account_id).in_order()
    before, after = rows.filter(date__lt=row.date).reverse()[:NEARBY], rows.filter(date__gt=row.date)[:NEARBY]
    near = [*reversed(before), *rows.filter(date=row.date), *after]
    place = near.index(row)
    return near[max(place - NEARBY, 0) : place + NEARBY + 1]
