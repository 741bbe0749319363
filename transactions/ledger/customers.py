"""Creating, changing and assigning customers and their accounts."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import transaction
from stdnum.au import abn

from transactions.audit.trail import record
from transactions.jobs.queueing import follow_up
from transactions.ledger.models import Account, Customer


@transaction.atomic
def save_customer(customer: Customer, *, by: User | None) -> Customer:
    is_new = customer.pk is None
    if is_new:
        customer.created_by = by
    customer.abn = abn.compact(customer.abn)
    customer.save()
    record("customer.create" if is_new else "customer.change", customer, by=by)
    if not is_new:
        follow_up("customer", by=by, customers=[customer.pk])
    return customer


@transaction.atomic
def save_account(account: Account, *, by: User | None) -> Account:
    is_new = account.pk is None
    account.is_described = True
    account.save(update_fields=None if is_new else ["bank", "name", "number", "is_described"])
    record("account.create" if is_new else "account.change", account, by=by)
    # Stored transfers to a new account's number become transfers between the customer's own accounts.
    if not is_new or (account.number and account.customer.transactions.exists()):
        follow_up("customer", by=by, customers=[account.customer_id])
    return account


@transaction.atomic
def assign(customer: Customer, users: Iterable[User], *, by: User) -> None:
    """Make `users`, and nobody else, the customer's assignees."""
    ids = [user.pk for user in users]
    customer.assignees.set(ids)
    record("customer.assign", customer, by=by, users=ids)
