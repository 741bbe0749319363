"""Whose rows a file holds: from the names and numbers in it to stored customers and accounts."""

import re
from collections.abc import Iterable, Sequence

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from stdnum.au import abn

from core.account_numbers import MIN_DIGITS, same_number, visible_digits
from core.db.locks import advisory_lock
from core.errors import InputError
from core.text import compact
from transactions.formats.reading import AccountSummary, Application, ReadError
from transactions.ledger.customers import save_account, save_customer
from transactions.ledger.models import Account, Customer

# Two files that name one new customer or account at the same moment would each create it, and store its rows twice.
FINDING_OWNERS = "finding owners"


def customers_named(names: Iterable[str], *, by: User | None) -> dict[str, Customer]:
    """For each name, in any letter case, the customer that `by` may see, or else a new one that is not yet saved."""
    ids = {name.casefold(): pk for pk, name in _joinable(by).reverse().values_list("pk", "name")}
    keys = {name: name.strip()[:200].casefold() for name in names}
    known = Customer.objects.in_bulk({ids[key] for key in keys.values() if key in ids})
    customers = {key: known[ids[key]] for key in keys.values() if key in ids}
    return {
        name: customers.setdefault(key, Customer(name=name.strip()[:200], created_by=by)) for name, key in keys.items()
    }


def customer_named(name: str, *, by: User | None) -> Customer:
    if not name.strip():
        raise InputError("A customer needs a name.")
    return customers_named([name], by=by)[name]


@transaction.atomic
def customer_of(application: Application, *, by: User | None) -> Customer:
    """A known ABN joins its customer. One name with two different ABNs is two businesses."""
    advisory_lock(FINDING_OWNERS)
    number = _abn_of(application)
    name = (application.business_name or f"Application {application.id}")[:200]
    named = _joinable(by).filter(name__iexact=name)
    known = (_joinable(by).filter(abn=number).first() or named.filter(abn="").first()) if number else named.first()
    customer = known or Customer(name=name, industry=(application.industry or "")[:100])
    if not known or (number and not known.abn):
        customer.abn = number
        save_customer(customer, by=by)
    return customer


def check_belongs(application: Application | None, customer: Customer | None) -> None:
    """Refuse a document that states another ABN than that of the customer who was chosen for it."""
    number = _abn_of(application) if application else ""
    if number and customer and customer.abn not in ("", number):
        raise ReadError(f"The document is for the ABN {number}, but that of {customer} is {customer.abn}.")


def refuse_sample(customer: Customer | None) -> None:
    """Real rows there would be left out of real figures and training, and be deleted with the samples."""
    if customer and customer.is_sample:
        raise InputError(f"{customer} is a sample, and holds only made-up statements. Add a customer for this file.")


def account_named(customer: Customer, name: str) -> Account:
    """The account with that name or number, or else a new one, not yet saved."""
    for account in customer.accounts.order_by("pk") if customer.pk else ():
        if name.casefold() in (account.name.casefold(), str(account).casefold()) or same_number(name, account.number):
            return account
    field = "number" if len(visible_digits(name)) >= MIN_DIGITS and not re.search("[a-z]{3}", name, re.I) else "name"
    return Account(customer=customer, currency=settings.CURRENCY, **{field: name[:100]})


def account_described(customer: Customer, *, bank: str, name: str, number: str) -> Account:
    """The account that a person means by these details, however they spell them, or else a new one, not yet saved."""
    for account in customer.accounts.order_by("pk") if customer.pk else ():
        same_bank = not (bank and account.bank) or compact(bank) == compact(account.bank)
        if number and account.number:
            is_meant = same_number(number, account.number)
        else:
            is_meant = not number and compact(name) == compact(account.name)
        if same_bank and is_meant:
            return account
    return Account(customer=customer, currency=settings.CURRENCY, bank=bank, name=name, number=number)


def account_in_filename(filename: str, accounts: Iterable[Account]) -> Account | None:
    """The one account whose number is in a file's name. It is a suggestion, since the digits may be a date."""
    numbers = re.findall(r"\d+", filename)
    named = [account for account in accounts if any(same_number(number, account.number) for number in numbers)]
    return named[0] if len(named) == 1 else None


def accounts_for(customer: Customer, summaries: Sequence[AccountSummary], *, chosen: Account | None) -> list[Account]:
    """An account for each of one customer's `summaries`, filled in from it but not saved. A number in the file
    outweighs a different one that a person chose, since the file knows."""
    free = sorted(customer.accounts.all(), key=lambda account: account.pk)
    is_sole = len({summary.account for summary in summaries}) == 1
    stated = {compact(summary.account or "") for summary in summaries}
    accounts = []
    for summary in summaries:
        number, currency = summary.account or "", summary.currency or settings.CURRENCY
        fitting = [account for account in free if account.currency == currency]
        exact = [account for account in fitting if compact(account.number or account.name) == compact(number)]
        partial = [a for a in fitting if compact(a.number) not in stated and same_number(number, a.number)]
        is_known = bool(visible_digits(number) and exact + partial)
        if chosen and (not number or (is_sole and not is_known and not visible_digits(chosen.number))):
            account = _in_currency(chosen, currency, free, taken=chosen in accounts)
        else:
            account = next(iter(exact + partial), Account(customer=customer, currency=currency))
        account.number = account.number or number[:100]
        account.bank = account.bank or (summary.bank or "")[:100]
        account.name = account.name or ((summary.name or "")[:100] if number else "")
        free = [other for other in free if other != account]
        accounts.append(account)
    return accounts


def save_if_new(customer: Customer | None, account: Account | None = None, *, by: User | None) -> None:
    if customer and customer.pk is None:
        save_customer(customer, by=by)
    if account and account.pk is None:
        save_account(account, by=by)


def _abn_of(application: Application) -> str:
    return str(abn.compact(application.abn or ""))[:14]


def _joinable(by: User | None) -> QuerySet[Customer]:
    customers = Customer.objects.filter(is_sample=False).order_by("pk")
    return customers.visible_to(by) if by else customers


def _in_currency(chosen: Account, currency: str, accounts: list[Account], *, taken: bool) -> Account:
    """An account holds one currency, so rows in another go to a twin of it."""
    if not taken and (chosen.currency == currency or not chosen.coverages.exists()):
        chosen.currency = currency
        return chosen
    same = {"bank": chosen.bank, "name": chosen.name, "number": chosen.number, "currency": currency}
    twins = (account for account in accounts if all(getattr(account, key) == value for key, value in same.items()))
    return next(twins, Account(customer_id=chosen.customer_id, **same))
