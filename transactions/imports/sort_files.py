"""Sorting files that name no account, such as most banks' CSV exports, into accounts.

Two files are of one account if they share rows, or if one closes on the balance that the other opens on. They are of
two if they cover the same days with other rows. Failing both, their names decide. A file that does name
its account lends the number to those with which it shares rows or balances.
"""

import hashlib
import io
import re
import time
from calendar import month_abbr, month_name
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import count, filterfalse, takewhile
from operator import attrgetter
from pathlib import PurePosixPath
from typing import NamedTuple

import polars as pl
from django.conf import settings

from core.account_numbers import same_number
from core.db import bulk
from core.text import fold_words
from transactions.formats.packs import PackMember
from transactions.formats.readers import read
from transactions.formats.reading import ReadError
from transactions.formats.reading_effort import reading_effort
from transactions.imports.assign_accounts import coverage_of, outline_accounts
from transactions.imports.conflicts import repeats_account
from transactions.imports.read_uploads import reader_settings
from transactions.imports.uploads import READ_AT_ONCE_S, is_light
from transactions.ledger.models import Account, Customer

# Fewer days or rows in common say nothing, since exports may meet partway through a day.
LEAST_DAYS, LEAST_ROWS = 7, 3
# The sender is waiting, so no more PDFs are looked at after this long.
PDF_READING_S = 10
_DATE_WORD = re.compile(r"\d{1,2}|(19|20)\d\d(\d\d){0,2}|" + "|".join([*month_name[1:], *month_abbr[1:]]), re.I)


class FilePeriod(NamedTuple):
    start: date
    end: date
    opening: int | None
    closing: int | None


class UnsortedFile(NamedTuple):
    place: int
    name: str
    period: FilePeriod
    rows: pl.DataFrame
    number: str | None


@dataclass
class AccountSoFar:
    account: Account
    rows: pl.DataFrame
    periods: list[FilePeriod] = field(default_factory=list)

    def add(self, file: UnsortedFile) -> None:
        """Days that it has already keep their rows, since a second copy would make it seem twice as busy."""
        covered = pl.any_horizontal(False, *(pl.col("date").is_between(one.start, one.end) for one in self.periods))
        self.rows = pl.concat([self.rows, file.rows.filter(~covered)])
        self.periods.append(file.period)

    def has_rows_of(self, file: UnsortedFile) -> bool | None:
        """None if they have too little in common to tell. Dates and signs may differ between two kinds of export."""
        common = [(max(one.start, file.period.start), min(one.end, file.period.end)) for one in self.periods]
        inside = pl.any_horizontal(False, *(pl.col("date").is_between(*days) for days in common))
        fewer, more = sorted((rows.filter(inside)["amount"].abs() for rows in (file.rows, self.rows)), key=len)
        # A saver's rows may all be transfers from the busier account, so it is the busier one's that are counted.
        if repeats_account(int(more.is_in(fewer.implode()).sum()), len(more)) and 2 * len(fewer) > len(more):
            return True
        is_long = any((end - start).days >= LEAST_DAYS for start, end in common)
        return False if is_long and len(more) >= LEAST_ROWS else None

    def ties_to(self, period: FilePeriod) -> bool:
        pairs = [sorted([one, period], key=lambda either: either.start) for one in self.periods]
        return any(first.closing and first.closing == second.opening for first, second in pairs)


def sort_into_accounts(
    members: Sequence[PackMember], customer: Customer, *, guess: bool, passwords: Sequence[str]
) -> dict[int, Account | None]:
    """An account, which may be unsaved, by the place of each member that needs one. It is None where in doubt.

    With `guess`, a file in doubt goes to the only account that it could be of.
    """
    received = set(customer.statements.values_list("sha256", flat=True))
    efforts = {
        place: reading_effort(io.BytesIO(member.data))
        for place, member in enumerate(members)
        if not member.error and hashlib.sha256(member.data).hexdigest() not in received
    }
    readable = sorted(_read_files(members, (at for at in efforts if is_light(efforts[at])), passwords), key=_order)
    files = [file for file in readable if not file.number]
    known = list(_stored(customer)) if files or customer.accounts.filter(number="").exists() else []
    placed: dict[int, Account | None] = dict.fromkeys(file.place for file in files)
    for file in files:
        verdicts = [(one, one.has_rows_of(file)) for one in known]
        possible = [one for one, verdict in verdicts if verdict is not False]
        best = (
            [one for one, verdict in verdicts if verdict]
            or [one for one in possible if one.ties_to(file.period)]
            or [one for one in possible if one.account.name == file.name]
            or (possible if guess else [])
        )
        if not possible:
            known.append(new := AccountSoFar(_new_account(customer, file.name, known), file.rows.clear()))
            best = [new]
        if len(best) == 1:
            best[0].add(file)
            placed[file.place] = best[0].account
    if any(not one.account.number for one in known):
        deadline = time.monotonic() + PDF_READING_S
        pdfs = (at for at, effort in efforts.items() if not effort.is_bounded and effort.seconds <= READ_AT_ONCE_S)
        readable += _read_files(members, takewhile(lambda _: time.monotonic() < deadline, pdfs), passwords)
    return placed | _place_numbered(sorted((file for file in readable if file.number), key=_order), known)


def _order(file: UnsortedFile) -> tuple[date, str]:
    return file.period.start, file.name


def _place_numbered(files: list[UnsortedFile], known: list[AccountSoFar]) -> dict[int, Account]:
    """Files with a new number go to the one account without a number that they share rows or balances with."""
    free = [one for one in known if not one.account.number]
    placed: dict[int, Account] = {}
    for file in files:
        if file.place in placed or any(same_number(file.number or "", one.account.number) for one in known):
            continue
        verdicts = [(one, one.has_rows_of(file)) for one in free]
        same = [one for one, verdict in verdicts if verdict or (verdict is None and one.ties_to(file.period))]
        if len(same) == 1:
            free = [one for one in free if one is not same[0]]
            alike = (other for other in files if same_number(file.number or "", other.number or ""))
            placed |= {other.place: same[0].account for other in alike}
    return placed


def _read_files(
    members: Sequence[PackMember], places: Iterable[int], passwords: Sequence[str]
) -> Iterator[UnsortedFile]:
    """Those at `places` that are plainly of one account in the install's currency."""
    for place in places:
        member = members[place]
        try:
            reading = read(member.data, passwords=passwords, text_only=True, **reader_settings())
        except ReadError:
            continue
        if reading.in_doubt or reading.rows.is_empty() or len(reading.accounts) != 1:
            continue
        summary, [outline] = reading.accounts[0], outline_accounts(reading.rows).values()
        if not (summary.is_feed_id or summary.customer) and summary.currency in (None, settings.CURRENCY):
            period = FilePeriod(*attrgetter(*FilePeriod._fields)(coverage_of(summary, outline)))
            yield UnsortedFile(place, _name_of(member), period, reading.rows.select("date", "amount"), summary.account)


def _name_of(member: PackMember) -> str:
    """ "ANZ trading March 2026.csv" and "anz-trading-04.csv" are both "Anz trading", as is "ANZ trading/May.csv"."""
    path = PurePosixPath(member.name)
    folders = [] if path.parent.suffix else [path.parent.name]  # A zip's or a mail's name is that of the whole pack.
    names = (" ".join(filterfalse(_DATE_WORD.fullmatch, fold_words(text).split())) for text in (path.stem, *folders))
    return next(filter(None, names), "Account").capitalize()[:90]


def _stored(customer: Customer) -> Iterator[AccountSoFar]:
    for account in customer.accounts.filter(currency=settings.CURRENCY).order_by("pk"):
        rows = bulk.load(customer.transactions.ready().filter(account=account), "date", "amount")
        periods = account.coverages.ready().exclude(start=None).values_list(*FilePeriod._fields)
        yield AccountSoFar(account, rows, list(map(FilePeriod._make, periods)))


def _new_account(customer: Customer, name: str, known: list[AccountSoFar]) -> Account:
    taken = {one.account.name.casefold() for one in known}
    names = (f"{name} {number}" if number > 1 else name for number in count(1))
    free = next(one for one in names if one.casefold() not in taken)
    return Account(customer=customer, name=free, currency=settings.CURRENCY)
