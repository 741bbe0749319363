"""Finding which of a customer's accounts a file or a person means, or making a new one."""

import re
from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

from django.conf import settings

from core.account_numbers import MIN_DIGITS, same_number, visible_digits
from core.text import compact
from transactions.formats.reading import AccountSummary
from transactions.ledger.models import Account, Customer

# People often name an export after the end of its account's number, and as often after a date.
_NUMBER_IN_FILENAME = re.compile(r"(?<!\d)(?!(?:19|20)\d\d(?:\d\d){0,2}(?!\d))(?!\d\d(?:\d\d)?20\d\d(?!\d))\d{4,}")


class AccountDetails(Protocol):
    """What matching needs of an account, whether or not it is stored."""

    @property
    def name(self) -> str: ...
    @property
    def number(self) -> str: ...
    @property
    def currency(self) -> str: ...


A = TypeVar("A", bound=AccountDetails)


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


def numbers_in_filename(filename: str) -> list[str]:
    """The runs of digits that could be an account's number, leaving out years and dates."""
    return _NUMBER_IN_FILENAME.findall(filename)


def account_in_filename(filename: str, accounts: Iterable[Account]) -> Account | None:
    """The one account whose number is in a file's name. It is only a suggestion, for a person to confirm."""
    numbers = numbers_in_filename(filename)
    named = [account for account in accounts if any(same_number(number, account.number) for number in numbers)]
    return named[0] if len(named) == 1 else None


def with_number(accounts: Iterable[A], number: str, currency: str, in_file: Sequence[AccountSummary]) -> list[A]:
    """The accounts that `number` may mean, exact matches first.

    An account that the same file lists under its exact number is never a partial match for another of its numbers.
    """
    fitting = [account for account in accounts if account.currency == currency]
    exact = [account for account in fitting if compact(account.number or account.name) == compact(number)]
    partial = [
        account
        for account in fitting
        if same_number(number, account.number)
        and all(compact(account.number) != compact(summary.account or "") for summary in in_file)
    ]
    return exact + partial


def accounts_for(customer: Customer, summaries: Sequence[AccountSummary], *, chosen: Account | None) -> list[Account]:
    """An account for each of one customer's `summaries`, with its blank details filled in but not saved.

    A number in the file overrules a `chosen` account that has a different one.
    """
    free = sorted(customer.accounts.all(), key=lambda account: account.pk)
    is_sole = len({summary.account for summary in summaries}) == 1
    accounts = []
    for summary in summaries:
        number, currency = summary.account or "", summary.currency or settings.CURRENCY
        matches = with_number(free, number, currency, summaries)
        is_known = bool(visible_digits(number) and matches)
        if chosen and (not number or (is_sole and not is_known and not visible_digits(chosen.number))):
            account = _in_currency(chosen, currency, free, taken=chosen in accounts)
        else:
            account = next(iter(matches), Account(customer=customer, currency=currency))
        account.number = account.number or number[:100]
        account.bank = account.bank or (summary.bank or "")[:100]
        account.name = account.name or ((summary.name or "")[:100] if number else "")
        free = [other for other in free if other != account]
        accounts.append(account)
    return accounts


def _in_currency(chosen: Account, currency: str, accounts: list[Account], *, taken: bool) -> Account:
    """An account holds one currency, so rows in another go to an account with the same details in that currency."""
    if not taken and (chosen.currency == currency or not chosen.coverages.exists()):
        chosen.currency = currency
        return chosen
    same = {"bank": chosen.bank, "name": chosen.name, "number": chosen.number, "currency": currency}
    twins = (account for account in accounts if all(getattr(account, key) == value for key, value in same.items()))
    return next(twins, Account(customer_id=chosen.customer_id, **same))
