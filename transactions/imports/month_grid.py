"""Sorting a customer's statements into accounts and months, to show which are missing."""

from calendar import monthrange
from datetime import date
from typing import Literal, NamedTuple

from django.db.models import Prefetch

from transactions.imports.periods import covered_periods
from transactions.ledger.models import Account, Coverage, Customer

MOST_MONTHS = 24


class MonthCell(NamedTuple):
    """`statement` is the id of one that covers some of the month."""

    state: Literal["whole", "part", "missing"]
    statement: int | None


class MonthGrid(NamedTuple):
    months: list[date]
    accounts: list[tuple[Account, list[MonthCell]]]


def month_grid(customer: Customer) -> MonthGrid:
    """The latest months, from the first that any account has to the last."""
    dated = Prefetch("coverages", Coverage.objects.ready().exclude(start=None))
    accounts = [one for one in customer.accounts.prefetch_related(dated).order_by("pk") if one.coverages.all()]
    periods = {account: covered_periods(account.coverages.all()) for account in accounts}
    numbers = [day.year * 12 + day.month - 1 for covered in periods.values() for period in covered for day in period]
    months = [date(at // 12, at % 12 + 1, 1) for at in range(min(numbers, default=0), max(numbers, default=-1) + 1)]
    months = months[-MOST_MONTHS:]

    def cell(account: Account, first: date) -> MonthCell:
        last = first.replace(day=monthrange(first.year, first.month)[1])
        covering = (
            one for one in account.coverages.all() if one.start and one.end and one.start <= last and one.end >= first
        )
        statement = next((coverage.statement_id for coverage in covering), None)
        if any(start <= first and last <= end for start, end in periods[account]):
            return MonthCell("whole", statement)
        return MonthCell("part" if statement else "missing", statement)

    return MonthGrid(months, [(account, [cell(account, month) for month in months]) for account in accounts])
