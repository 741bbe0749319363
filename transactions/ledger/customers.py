"""Creating, changing and assigning customers and their accounts."""

from collections.abc import Iterable
from typing import Any

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from stdnum.au.abn import compact as compact_abn

from core.audit.trail import record
from core.db import bulk
from transactions.ledger.events import CUSTOMERS_CHANGED, account_added, before_edit, find_applications
from transactions.ledger.models import Account, Customer

MAX_LOOKALIKES = 5


@transaction.atomic
def save_customer(customer: Customer, *, by: User | None) -> Customer:
    is_new = customer.pk is None
    if is_new:
        customer.created_by = by
    customer.abn = compact_abn(customer.abn)
    before_edit.send(Customer, instance=customer, by=by)
    customer.save()
    record("customer.create" if is_new else "customer.change", customer, by=by)
    if not is_new:
        CUSTOMERS_CHANGED.send(by=by, customers=[customer.pk])
    return customer


def lookalikes(customers: QuerySet[Customer], *, name: str = "", abn: str = "") -> list[Customer]:
    """The first few real customers with this ABN, or with this as their legal or trading name."""
    same = Q(pk__in=Customer.objects.called(name, or_trading_as=True))
    if abn := compact_abn(abn):
        same |= Q(abn=abn)
    return list(customers.filter(same, is_sample=False).order_by("pk")[:MAX_LOOKALIKES])


@transaction.atomic
def save_account(account: Account, *, by: User | None) -> Account:
    is_new = account.pk is None
    before_edit.send(Account, instance=account, by=by)
    account.is_described = True
    account.save(update_fields=None if is_new else ["bank", "name", "number", "type", "is_described"])
    if is_new:
        account_added.send(Account, account=account, by=by)
    record("account.create" if is_new else "account.change", account, by=by)
    # Stored transfers to a new account's number become transfers between the customer's own accounts.
    if not is_new or (account.number and account.customer.transactions.exists()):
        CUSTOMERS_CHANGED.send(by=by, customers=[account.customer_id])
    return account


@transaction.atomic
def assign(customer: Customer, users: Iterable[User], *, by: User | None) -> None:
    """Make `users`, and nobody else, the customer's assignees."""
    ids = [user.pk for user in users]
    customer.assignees.set(ids)
    record("customer.assign", customer, by=by, users=ids)


def application_ids(**filters: object) -> pl.DataFrame:
    """The lender's own references for loan applications, as `customer_id` and `application_id`."""
    sources: list[Any] = [found for _, found in find_applications.send(Customer)]
    return pl.concat(bulk.load(found.filter(**filters), "customer_id", "application_id") for found in sources).unique()
