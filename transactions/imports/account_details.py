"""The details that a file adds to an existing account, such as its number. They go when that statement does."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db.models import F

from core.db import bulk
from transactions.formats.reading import AccountSummary
from transactions.imports.models import FilledDetail
from transactions.ledger.events import CUSTOMERS_CHANGED
from transactions.ledger.models import Account, Statement

FIELDS = ["number", "feed_id", "bank", "name", "currency"]
# These follow the file. The rest are only filled in where they are blank.
REPLACED_FIELDS = ("feed_id", "currency")


def stated_in(summary: AccountSummary) -> dict[str, str]:
    stated = {
        "feed_id" if summary.is_feed_id else "number": summary.account,
        "bank": summary.bank,
        "name": summary.account and summary.name,
        "currency": summary.currency,
    }
    return {field: value[:100] for field, value in stated.items() if value}


def fill_in(statement: Statement, stated: Iterable[tuple[Account, dict[str, str]]]) -> list[Account]:
    """Save the `stated` details of stored accounts, and return the accounts that changed."""
    stated = list(stated)
    earlier = FilledDetail.objects.filter(account__in=bulk.id_list([account.pk for account, _ in stated]))
    from_files = {(one.account_id, one.field, one.value): one.previous for one in earlier}
    details, changed = [], {}
    for account, values in stated:
        for field, value in values.items():
            previous = current = getattr(account, field)
            if current != value and (not current or field in REPLACED_FIELDS):
                setattr(account, field, value)
                changed[account.pk] = account
            elif (previous := from_files.get((account.pk, field, current))) is None:
                continue
            # A statement that repeats a detail which another filled in keeps it there, if that one is undone.
            filled = {"field": field, "value": getattr(account, field), "previous": previous}
            details.append(FilledDetail(statement=statement, account=account, **filled))
    Account.objects.bulk_update(changed.values(), FIELDS, batch_size=1000)
    FilledDetail.objects.bulk_create(details, batch_size=1000)
    return list(changed.values())


def restore(statement: Statement, *, by: User | None) -> None:
    """Take back what only `statement` says, unless a person has changed it since."""
    customers = set()
    for detail in statement.filled_details.select_related("account"):
        same = FilledDetail.objects.filter(account=detail.account, field=detail.field, value=detail.value)
        unchanged = Account.objects.filter(pk=detail.account_id, **{detail.field: detail.value})
        if not same.exclude(statement=statement).exists():
            unchanged.update(**{detail.field: detail.previous}, revision=F("revision") + 1)
            customers.add(detail.account.customer_id)
    statement.filled_details.all().delete()
    if customers and statement.status == Statement.Status.READY:
        CUSTOMERS_CHANGED.send(by=by, customers=sorted(customers))  # Transfers to that number are no longer its own.
