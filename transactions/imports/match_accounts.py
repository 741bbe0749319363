"""Finding which of a customer's accounts a file or a person means, or making a new one."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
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


def named_by(summary: AccountSummary, accounts: Iterable[Account], in_file: Sequence[AccountSummary]) -> list[Account]:
    """The accounts that have the summary's number or feed id. With neither, it names the main account."""
    currency = summary.currency or settings.CURRENCY
    if summary.is_feed_id:  # Release 0.1.0 stored a feed's id as the number.
        return [one for one in accounts if one.currency == currency and summary.account in (one.feed_id, one.number)]
    return with_number(accounts, summary.account or "", currency, in_file)


def is_new_feed(customer: Customer | None, summaries: Sequence[AccountSummary]) -> bool:
    """Whether the file is a feed of one account, whose id means nothing yet."""
    return _is_sole(summaries) and any(
        summary.is_feed_id and not named_by(summary, _accounts_of(customer), summaries) for summary in summaries
    )


def overrules(summaries: Sequence[AccountSummary], chosen: Account, *, insist: bool) -> bool:
    """Whether a file of one customer would put none of its rows in the account that a person chose for it."""
    if not summaries or len({summary.customer for summary in summaries}) > 1:
        return False
    accounts = _accounts_of(chosen.customer)
    return not any(_goes_to(chosen, summary, accounts, summaries, insist=insist) for summary in summaries)


def accounts_for(
    customer: Customer,
    summaries: Sequence[AccountSummary],
    *,
    chosen: Account | None,
    insist: bool,
    repeated: Callable[[AccountSummary, list[Account]], Account | None],
) -> list[Account]:
    """An account for each of one customer's `summaries`. A new one is not saved, and has none of the file's details.

    With `insist`, a file of one account goes to the `chosen` one, whatever its number. A feed's id cannot be compared
    with a number, so there `repeated` is asked which of some accounts already has the summary's rows.
    """
    free = _accounts_of(customer)
    accounts: list[Account] = []
    for summary in summaries:
        currency = summary.currency or settings.CURRENCY
        if chosen and _goes_to(chosen, summary, free, summaries, insist=insist):
            account = _in_currency(chosen, currency, free, taken=chosen in accounts)
        else:
            unknown = [one for one in free if summary.is_feed_id or (one.feed_id and not one.number)]
            account = (
                next(iter(named_by(summary, free, summaries)), None)
                or (unknown and repeated(summary, unknown))
                or Account(customer=customer, name=f"Feed {summary.account or ''}"[:13] if summary.is_feed_id else "")
            )
        free = [other for other in free if other != account]
        accounts.append(account)
    return accounts


def _accounts_of(customer: Customer | None) -> list[Account]:
    return sorted(customer.accounts.all(), key=lambda account: account.pk) if customer and customer.pk else []


def _is_sole(summaries: Sequence[AccountSummary]) -> bool:
    return len({summary.account for summary in summaries}) == 1


def _goes_to(
    chosen: Account,
    summary: AccountSummary,
    accounts: list[Account],
    in_file: Sequence[AccountSummary],
    *,
    insist: bool,
) -> bool:
    if not summary.account or named_by(replace(summary, currency=chosen.currency), [chosen], in_file):
        return True
    is_known = (summary.is_feed_id or visible_digits(summary.account)) and named_by(summary, accounts, in_file)
    could_be_its = not is_known and (summary.is_feed_id or not visible_digits(chosen.number))
    return _is_sole(in_file) and (insist or could_be_its)


def _in_currency(chosen: Account, currency: str, accounts: list[Account], *, taken: bool) -> Account:
    """An account holds one currency, so rows in another go to an account with the same details in that currency."""
    if not taken and (chosen.currency == currency or not chosen.coverages.exists()):
        return chosen
    same = {"bank": chosen.bank, "name": chosen.name, "number": chosen.number, "currency": currency}
    twins = (account for account in accounts if all(getattr(account, key) == value for key, value in same.items()))
    return next(twins, Account(customer_id=chosen.customer_id, **same))
