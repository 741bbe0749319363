"""Each lender's advances and repayments, and what they cost now."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from statistics import mean, median
from typing import NamedTuple

import polars as pl

from lending.cashflow.books import UNREVIEWED
from lending.cashflow.flows import FLOW, Flow
from ml.enrichment.vocabulary import Kind, Tag

LENDER_KINDS = [Kind.LENDER, Kind.PAYDAY_LENDER]


class Cadence(NamedTuple):
    """`longest_wait` is the most days after a repayment that a running loan goes without another."""

    name: str
    days: float
    a_year: int
    longest_wait: int


CADENCES = (
    Cadence("each business day", 1, 261, 7),
    Cadence("weekly", 7, 52, 12),
    Cadence("fortnightly", 14, 26, 20),
    Cadence("monthly", 30.4, 12, 38),
    Cadence("quarterly", 91.3, 4, 100),
)
MONTHLY = CADENCES[3]


class Instalment(NamedTuple):
    amount: int
    cadence: Cadence


@dataclass(frozen=True)
class Position:
    """`instalments` are those still running: more than one where the lender has several loans out."""

    lender: str
    advance: int
    advanced_on: date | None
    repaid: int
    last_repaid_on: date | None
    instalments: list[Instalment]
    rows: list[int]
    is_collector: bool

    @property
    def active(self) -> bool:
        return bool(self.instalments)

    @property
    def is_active_lender(self) -> bool:
        """A debt collector's instalments count against cover, but it has lent nothing."""
        return self.active and not self.is_collector

    @property
    def yearly_cost(self) -> int:
        return sum(instalment.amount * instalment.cadence.a_year for instalment in self.instalments)

    @property
    def monthly_cost(self) -> int:
        return round(self.yearly_cost / 12)


class _Payment(NamedTuple):
    id: int
    date: date
    amount: int
    flow: str
    kind: str
    surely_a_loan: bool


def find_positions(rows: pl.DataFrame, *, end: date) -> list[Position]:
    """Dearest first. A repayment that bounced still shows that its loan is running."""
    repayment = (pl.col("role") == "debt_service") & FLOW.is_in([Flow.DEBT_SERVICE, Flow.RETURNED_DEBIT])
    lent = rows.filter(repayment | FLOW.eq(Flow.FUNDING)).sort("date", maintain_order=True)
    sure = pl.col("kind").is_in(LENDER_KINDS) | (pl.col("tag") == Tag.LOAN) | (repayment & ~UNREVIEWED)
    sure &= pl.col("tag") != Tag.OWNER
    lenders = _one_name_each(lent["payer"].unique().to_list())
    payments: dict[str, list[_Payment]] = defaultdict(list)
    for payer, *payment in lent.select(
        "payer", "id", "date", pl.col("amount").abs(), "flow", "kind", sure=sure
    ).iter_rows():
        payments[lenders[payer]].append(_Payment(*payment))

    # A payee that the model takes for a lender only now and then is a supplier.
    debits = rows.filter(pl.col("amount") < 0, pl.col("payer").is_in(list(lenders)))["payer"].value_counts()
    paid: dict[str, int] = defaultdict(int)
    for payer, count in debits.iter_rows():
        paid[lenders[payer]] += count
    positions = [_position(lender, own, end) for lender, own in payments.items() if _is_a_loan(own, paid[lender])]
    return sorted(positions, key=lambda position: (-position.yearly_cost, position.lender))


def _one_name_each(names: list[str]) -> dict[str, str]:
    """Banks cut a name at different lengths, so each goes by the shortest that it starts with."""
    chosen: dict[str, str] = {}
    stem = None
    for name in sorted(names):
        if stem is None or not name.startswith(stem if len(stem) >= 5 else f"{stem} "):
            stem = name
        chosen[name] = stem
    return chosen


def _is_a_loan(payments: list[_Payment], debits_to_payee: int) -> bool:
    repayments = sum(payment.flow != Flow.FUNDING for payment in payments)
    return any(payment.surely_a_loan for payment in payments) or repayments > max(1, debits_to_payee / 2)


def _position(lender: str, payments: list[_Payment], end: date) -> Position:
    advances = [payment for payment in payments if payment.flow == Flow.FUNDING]
    attempts = [payment for payment in payments if payment.flow != Flow.FUNDING]
    advanced_on = advances[-1].date if advances else None
    instalments = [_instalment(stream, advanced_on, end) for stream in _streams(attempts)]
    return Position(
        lender=lender,
        advance=sum(payment.amount for payment in advances),
        advanced_on=advanced_on,
        repaid=sum(payment.amount for payment in attempts if payment.flow == Flow.DEBT_SERVICE),
        last_repaid_on=attempts[-1].date if attempts else None,
        instalments=[instalment for instalment in instalments if instalment],
        rows=[payment.id for payment in payments],
        is_collector=payments[-1].kind == Kind.DEBT_COLLECTOR,
    )


def _streams(attempts: list[_Payment]) -> list[list[_Payment]]:
    """Fixed amounts that run side by side are separate loans. One that follows another is the same loan, repriced."""
    by_amount: dict[int, list[_Payment]] = defaultdict(list)
    for payment in attempts:
        by_amount[payment.amount].append(payment)
    fixed = [stream for stream in by_amount.values() if len(stream) > 1]
    if sum(map(len, fixed)) < 0.7 * len(attempts) or len(fixed) > 8:
        return [attempts] if attempts else []
    return [stream for stream in fixed if not any(other[0].date > stream[-1].date for other in fixed)]


def _instalment(stream: list[_Payment], advanced_on: date | None, end: date) -> Instalment | None:
    recent = stream[-20:]
    days = sorted({payment.date for payment in recent})
    if len(days) > 1:
        cadence = _cadence([(later - earlier).days for earlier, later in pairwise(days)])
    elif advanced_on and advanced_on < days[0]:
        cadence = _cadence([(days[0] - advanced_on).days])
    else:
        cadence = MONTHLY
    if (end - days[-1]).days > cadence.longest_wait:
        return None
    amounts = [payment.amount for payment in recent]
    # A repayment that follows takings is averaged. Otherwise the middle of the last few ignores a catch-up payment.
    varies = len(set(amounts)) > len(amounts) / 2 and cadence.days < 14
    return Instalment(round(mean(amounts) if varies else median(amounts[-3:])), cadence)


def _cadence(waits: list[int]) -> Cadence:
    # The upper middle is used because a bounced repayment is drawn again early, which splits one wait in two.
    usual = sorted(waits)[len(waits) // 2]
    if usual <= 4:
        return CADENCES[0]
    return min(CADENCES[1:], key=lambda cadence: max(usual / cadence.days, cadence.days / usual))
