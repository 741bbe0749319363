"""Groups a bounced debit, its re-credit and its fee into one event."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

from lending.cashflow.books import CREDIT, DEBIT, UNREVIEWED
from lending.cashflow.transfer_cues import read_cues
from ml.enrichment.vocabulary import Channel, Tag

MOST_DAYS_TO_RETURN = 10
MOST_DAYS_TO_FEE = 5

# A payment also comes back when it was misdirected or cancelled, which says nothing about the customer's funds.
_INNOCENT = pl.col("description").str.contains(
    r"(?i)invalid|incorrect|no (?:such )?acc|not found|closed|duplicate|in error|\bfee\b"
)
# With no debit or fee beside it, a credit must say this itself: a supplier's refund also speaks of returns.
_UNPAID = pl.col("description").str.contains(r"(?i)dishon|unpaid|insufficient|\bnsf\b|refer to|direct d|drawing")


@dataclass
class Return:
    """A payment that did not stand. Some banks show only its fee, and some charge none."""

    date: date
    account: str
    debit: int | None = None
    re_credit: int | None = None
    fee: int | None = None
    is_dishonour: bool = True

    @property
    def rows(self) -> list[int]:
        return [row for row in (self.debit, self.re_credit, self.fee) if row is not None]


def find_returns(rows: pl.DataFrame) -> list[Return]:
    """`rows` need their roles. A credit that a person called revenue or funding is never taken for a re-credit."""
    re_credits = rows.filter(
        CREDIT & (pl.col("tag") == Tag.RETURNED_PAYMENT) & (UNREVIEWED | (pl.col("role") == "neutral"))
    ).with_columns(innocent=_INNOCENT, unpaid=_UNPAID & ~_INNOCENT)
    debits: dict[tuple[str, int], list[dict[str, Any]]] = defaultdict(list)
    same_size = rows.filter(pl.col("amount").is_in((-re_credits["amount"]).implode()))
    for debit in same_size.select("id", "account", "amount", "date", "description", "channel").iter_rows(named=True):
        debits[debit["account"], -debit["amount"]].append(debit)

    returns = [
        _match(credit, debits[credit["account"], credit["amount"]]) for credit in re_credits.iter_rows(named=True)
    ]
    fees = rows.filter(DEBIT & (pl.col("tag") == Tag.DISHONOUR_FEE)).select("id", "account", "date")
    _add_fees(returns, fees)
    returns = [event for event in returns if event.is_dishonour or event.debit is not None]
    return sorted(returns, key=lambda event: (event.date, event.rows))


def _match(credit: dict[str, Any], debits: list[dict[str, Any]]) -> Return:
    """Takes the debit that `credit` returns out of `debits`: the one that reads most alike, then the latest."""
    event = Return(credit["date"], credit["account"], re_credit=credit["id"], is_dishonour=credit["unpaid"])
    words = set(read_cues(credit["description"]).words)
    recent = [debit for debit in debits if 0 <= (credit["date"] - debit["date"]).days <= MOST_DAYS_TO_RETURN]
    if recent:
        debit = max(recent, key=lambda row: (len(words & set(read_cues(row["description"]).words)), row["date"]))
        debits.remove(debit)
        event.debit = debit["id"]
        event.is_dishonour |= not credit["innocent"] and debit["channel"] not in (Channel.CARD, Channel.ATM)
    return event


def _add_fees(returns: list[Return], fees: pl.DataFrame) -> None:
    unpaid: dict[tuple[str, int], list[Return]] = defaultdict(list)
    for event in returns:
        unpaid[event.account, event.date.toordinal()].append(event)
    waiting = list(fees.iter_rows())
    # Every fee gets its chance on the same day before any looks further, so that close events keep their own fees.
    for offset in sorted(range(-MOST_DAYS_TO_FEE, MOST_DAYS_TO_FEE + 1), key=abs):
        unmatched = []
        for fee, account, day in waiting:
            if events := unpaid.get((account, day.toordinal() + offset)):
                event = events.pop(0)
                event.fee, event.is_dishonour = fee, True
            else:
                unmatched.append((fee, account, day))
        waiting = unmatched
    returns.extend(Return(day, account, fee=fee) for fee, account, day in waiting)
