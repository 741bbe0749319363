"""Finds money that the customer moved between their own accounts."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from core.account_numbers import same_number, visible_digits
from lending.cashflow.books import ARITHMETIC_VERSION, DEBIT, UNREVIEWED, Books
from lending.cashflow.payouts import find_payouts
from lending.cashflow.transfer_cues import TransferCues, holds_name, read_cues
from ml.behaviour.business_days import bank_holidays
from ml.behaviour.legs import equal_and_opposite
from ml.enrichment.vocabulary import Kind, Tag

CONFIRMED = "confirmed"
PAYOUT = "a processor's payout"

_NEUTRAL = pl.col("role") == "neutral"
# A person's label on a debit says as much as the bank's own wording does.
WORDED_AS_OWN = (pl.col("tag") == Tag.OWN_TRANSFER) | (DEBIT & _NEUTRAL & ~UNREVIEWED)


class Pair(NamedTuple):
    debit: int
    credit: int
    cue: str


class MissingAccount(NamedTuple):
    """An account of the customer's that no statement covers. `number` is its last digits, where transfers give them."""

    number: str
    rows: list[int]
    money_in: int
    money_out: int

    @property
    def name(self) -> str:
        return f"the account ending {self.number}" if self.number else "the other side of some own transfers"


@dataclass(frozen=True)
class Transfers:
    pairs: list[Pair]
    missing_accounts: list[MissingAccount]
    unpaired: list[int]
    private_accounts: list[MissingAccount]  # Missing too, but only a private account deals with them.

    @property
    def numbered_accounts(self) -> list[MissingAccount]:
        return [account for account in self.missing_accounts if account.number]

    @property
    def numbered_rows(self) -> list[int]:
        """The transfers that name a missing account by its number, whether or not it is the business's."""
        return [row for one in (*self.missing_accounts, *self.private_accounts) if one.number for row in one.rows]


class _Leg(NamedTuple):
    id: int
    account: str
    amount: int
    worded_as_own: bool
    neutral: bool
    name: tuple[str, ...]
    wording: TransferCues


_Candidate = tuple[_Leg, _Leg, int]
_Numbers = dict[str, set[str]]


def find_transfers(books: Books, rows: pl.DataFrame) -> Transfers:
    """`rows` are the books' rows with their roles, less those of dishonours."""
    matches = _equal_and_opposite(rows, books.version)
    involved = pl.concat([matches["id"], matches["id_credit"]]).implode()
    legs = _legs(rows.filter(WORDED_AS_OWN | (DEBIT & _NEUTRAL) | pl.col("id").is_in(involved)), books.version)
    candidates = [(legs[debit], legs[credit], days) for debit, credit, days in matches.iter_rows()]
    numbers = _account_numbers(books, legs, candidates)
    pairs = _choose_pairs(books, rows, candidates, numbers)

    paired = {leg for pair in pairs for leg in pair[:2]}
    # Some banks print the holder's name on other people's payments, so the model may overrule that name alone.
    may_overrule = ~UNREVIEWED | (pl.col("kind") == Kind.OWN_BUSINESS)
    overruled = set(rows.filter(WORDED_AS_OWN & may_overrule & ~_NEUTRAL)["id"])
    overruled |= {leg for ruling in books.rulings if not ruling.is_transfer for leg in ruling[:2]}
    unpaired = [
        leg
        for leg in legs.values()
        if leg.id not in paired and leg.id not in overruled and (leg.worded_as_own or (leg.neutral and leg.amount < 0))
    ]
    missing = _missing_accounts(books, unpaired, numbers)
    household = {account.key for account in books.accounts if account.is_private}
    private = [one for one in missing if all(legs[row].account in household for row in one.rows)]
    return Transfers(pairs, [one for one in missing if one not in private], [leg.id for leg in unpaired], private)


def unexplained_matches(rows: pl.DataFrame) -> list[Pair]:
    """Equal and opposite rows, largest first, for a person who may know them to be transfers."""
    matches = _equal_and_opposite(rows, ARITHMETIC_VERSION).join(rows.select("id", "amount"), on="id")
    matches = matches.sort("amount", "id", "id_credit")
    return [Pair(debit, credit, "") for debit, credit in matches.select("id", "id_credit").iter_rows()]


def _equal_and_opposite(rows: pl.DataFrame, version: int) -> pl.DataFrame:
    # Version 1 knew only the holidays of New Year, Australia Day, Easter, Anzac Day and Christmas.
    closed = [day for day in bank_holidays() if version >= 2 or day.month in (1, 3, 4, 12)]
    also = _NEUTRAL & (version >= 2)
    return equal_and_opposite(rows.with_columns(customer=0), worded_as_own=WORDED_AS_OWN, also=also, holidays=closed)


def _legs(rows: pl.DataFrame, version: int) -> dict[int, _Leg]:
    wordings = {text: read_cues(text) for text in pl.concat([rows["description"], rows["counterparty"]]).unique()}
    if version < 2:
        wordings = {text: cues._replace(repays_card=False) for text, cues in wordings.items()}
    columns = rows.select("id", "account", "amount", WORDED_AS_OWN, _NEUTRAL, "counterparty", "description")
    return {
        row: _Leg(row, account, amount, own, neutral, wordings[name].words, wordings[description])
        for row, account, amount, own, neutral, name, description in columns.iter_rows()
    }


def _account_numbers(books: Books, legs: dict[int, _Leg], candidates: list[_Candidate]) -> _Numbers:
    """Many exports omit their own number, so it is also learnt from the transfers that keep arriving there."""
    numbers: _Numbers = defaultdict(set)
    for account in books.accounts:
        digits = visible_digits(account.number) if books.version >= 2 else re.sub(r"\D", "", account.number)
        if len(digits) >= 3:
            numbers[account.key].add(digits)
    namings = Counter(leg.wording.named_account for leg in legs.values())
    arrivals: dict[tuple[str, str], set[int]] = defaultdict(set)
    for debit, credit, _ in candidates:
        for leg, other in ((debit, credit), (credit, debit)):
            if leg.wording.named_account and leg.worded_as_own and (other.worded_as_own or other.neutral):
                arrivals[leg.wording.named_account, other.account].add(leg.id)
    for (number, key), arrived in sorted(arrivals.items(), key=lambda item: (-len(item[1]), item[0])):
        enough = len(arrived) >= 3 or not numbers[key]
        if enough and len(arrived) > 0.6 * namings[number] and not _owner(books, number, numbers):
            numbers[key].add(number)
    return numbers


def _owner(books: Books, number: str, numbers: _Numbers) -> str | None:
    same = same_number if books.version >= 2 else _same_number_in_version_1
    return next((key for key, known in numbers.items() if any(same(number, own) for own in known)), None)


def _same_number_in_version_1(one: str, other: str) -> bool:
    """Only for replaying decisions that were frozen under that version of the arithmetic."""
    shorter, longer = sorted((one, other), key=len)
    return len(shorter) >= 3 and longer.endswith(shorter.lstrip("0").rjust(min(4, len(shorter)), "0"))


def _cue(debit: _Leg, credit: _Leg, owners: dict[str, str | None], version: int) -> tuple[int, str]:
    """The strength and name of the best sign that two rows are one transfer. A strength of 0 is none."""
    both_ways = ((debit, credit), (credit, debit))
    digits = sum(owners.get(leg.wording.named_account) == other.account for leg, other in both_ways)
    elsewhere = any(
        leg.worded_as_own and owners.get(leg.wording.named_account, other.account) not in (leg.account, other.account)
        for leg, other in both_ways
    )
    if debit.wording.references & credit.wording.references:
        return 6 + digits, "shared reference"
    if elsewhere:
        return 0, ""
    own = debit.worded_as_own + credit.worded_as_own
    if digits == 2:
        return 6, "account digits"
    if credit.wording.repays_card and debit.wording.pays_card:
        return 2 + own, "card repayment"
    named = [holds_name(other.wording.words, leg.name) for leg, other in both_ways]
    plausible = [leg.worded_as_own or leg.neutral or not leg.name for leg in (debit, credit)]
    if digits and (all(plausible) or any(named)):
        return 3 + own, "account digits"
    # Some banks print the holder's name on every row, so a name counts only where no third party stands beside it.
    if all(named) or (named[0] and plausible[1]) or (named[1] and plausible[0]):
        return 2 + own, "name on both"
    if all(plausible) and holds_name(credit.wording.words, debit.wording.words[:2]):
        return 1 + own, "name on both"
    if own == 2 or (own and debit.neutral and credit.neutral):
        return 1, "worded as an own transfer"
    if version >= 2 and own and all(plausible):
        return 1, "worded as an own transfer"
    if version >= 2 and debit.neutral and credit.neutral:
        return 1, "both classified as transfers"
    return 0, ""


def _choose_pairs(books: Books, rows: pl.DataFrame, candidates: list[_Candidate], numbers: _Numbers) -> list[Pair]:
    named = {leg.wording.named_account for candidate in candidates for leg in candidate[:2]}
    owners = {number: _owner(books, number, numbers) for number in named if number}
    refused = {ruling[:2] for ruling in books.rulings if not ruling.is_transfer}
    ranked = []
    for debit, credit, days in candidates:
        strength, cue = _cue(debit, credit, owners, books.version)
        if strength and (debit.id, credit.id) not in refused:
            ranked.append(((days < 0, -strength, abs(days)), Pair(debit.id, credit.id, cue)))

    confirmed = [
        Pair(ruling.debit, ruling.credit, CONFIRMED)
        for ruling in books.rulings
        if ruling.is_transfer and ruling.debit in rows["id"] and ruling.credit in rows["id"]
    ]
    payouts = [Pair(*ids, PAYOUT) for ids in (find_payouts(rows) if books.version >= 3 else ()) if ids not in refused]
    pairs: list[Pair] = []
    taken: set[int] = set()
    for pair in confirmed + [pair for _, pair in sorted(ranked)] + payouts:
        if taken.isdisjoint(pair[:2]):
            taken.update(pair[:2])
            pairs.append(pair)
    return pairs


def _missing_accounts(books: Books, unpaired: list[_Leg], numbers: _Numbers) -> list[MissingAccount]:
    by_ending: dict[str, list[_Leg]] = defaultdict(list)
    for leg in unpaired:
        if leg.worded_as_own or (leg.wording.named_account and not leg.name):
            by_ending[leg.wording.named_account[-4:]].append(leg)
    by_ending[""] = [leg for leg in by_ending[""] if not leg.wording.is_card]
    return [
        MissingAccount(
            number=ending,
            rows=[leg.id for leg in legs],
            money_in=sum(leg.amount for leg in legs if leg.amount > 0),
            money_out=-sum(leg.amount for leg in legs if leg.amount < 0),
        )
        for ending, legs in sorted(by_ending.items(), reverse=True)
        if legs and not _owner(books, ending, numbers) and not any(leg.wording.is_card for leg in legs)
    ]
