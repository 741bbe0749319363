"""What a statement's rows add up to."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet, Sum

from transactions.ledger.models import Account, Statement


@dataclass
class MoneyMoved:
    money_in: int = 0
    money_out: int = 0


def file_totals(
    statement: Statement, accounts: QuerySet[Account]
) -> tuple[dict[int, MoneyMoved], dict[str, MoneyMoved]]:
    """The money in and out on `accounts`, by account id and by currency. Rows that were already there count too."""
    by_account, by_currency = defaultdict[int, MoneyMoved](MoneyMoved), defaultdict[str, MoneyMoved](MoneyMoved)
    sources: dict[str, QuerySet[Any]] = {"": statement.transactions.all(), "transaction__": statement.sightings.all()}
    for via, rows in sources.items():
        sides = {side: Sum(f"{via}amount", filter=Q(**{f"{via}amount__{side}": 0}), default=0) for side in ("gt", "lt")}
        groups = rows.filter(**{f"{via}account__in": accounts}).values_list(f"{via}account", f"{via}currency")
        for account, currency, received, paid in groups.order_by().annotate(**sides):
            for total in (by_account[account], by_currency[currency]):
                total.money_in += received
                total.money_out -= paid
    return by_account, dict(sorted(by_currency.items()))
