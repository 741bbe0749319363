"""Each lender's advances and repayments, and what they cost now."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from itertools import pairwise
from statistics import mean, median
from typing import NamedTuple

import polars as pl

from lending.cashflow.books import UNREVIEWED
from lending.cashflow.flows import FLOW, Flow
from ml.behaviour.cadences import MONTHLY, QUARTERLY, YEARLY, Cadence, nearest_cadence
from ml.enrichment.vocabulary import OWN_KINDS, Kind, Tag

LENDER_KINDS = [Kind.LENDER, Kind.PAYDAY_LENDER]
NAMES_A_LOAN = pl.col("kind").is_in(LENDER_KINDS) | (pl.col("tag") == Tag.LOAN)
# A lender draws a bounced repayment again within this many days.
MOST_DAYS_TO_REDRAW = 5
# An invoice financier advances again and again. What it keeps is its fee, which is at most this share of the advances.
FEWEST_INVOICE_ADVANCES, MOST_INVOICE_FEE = 6, 0.04


class PositionKind(StrEnum):
    UNSECURED = "unsecured"
    ADVANCE = "advance"
    INVOICE = "invoice"
    EQUIPMENT = "equipment"
    VEHICLE = "vehicle"
    PROPERTY = "property"
    LONG_TERM = "long_term"
    COLLECTION = "collection"

    @property
    def stacks(self) -> bool:
        return self in (PositionKind.UNSECURED, PositionKind.ADVANCE)

    @property
    def label(self) -> str:
        return _KIND_LABELS[self]


_KIND_LABELS = {
    PositionKind.UNSECURED: "Short unsecured loan",
    PositionKind.ADVANCE: "Cash advance",
    PositionKind.INVOICE: "Invoice finance",
    PositionKind.EQUIPMENT: "Equipment or asset finance",
    PositionKind.VEHICLE: "Vehicle finance",
    PositionKind.PROPERTY: "Property loan",
    PositionKind.LONG_TERM: "Long-term loan",
    PositionKind.COLLECTION: "Debt collection",
}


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
    is_invoice_finance: bool = False
    kind: PositionKind = PositionKind.UNSECURED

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


class _Period(NamedTuple):
    """The days that the statements cover, and the version of the arithmetic."""

    start: date
    end: date
    version: int


def find_positions(rows: pl.DataFrame, *, start: date, end: date, version: int) -> list[Position]:
    """Dearest first. A repayment that bounced still shows that its loan is running."""
    repayment = (pl.col("role") == "debt_service") & FLOW.is_in([Flow.DEBT_SERVICE, Flow.RETURNED_DEBIT])
    lent = rows.filter(repayment | FLOW.eq(Flow.FUNDING)).sort("date", maintain_order=True)
    sure = NAMES_A_LOAN | (repayment & ~UNREVIEWED)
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
    period = _Period(start, end, version)
    positions = [_position(lender, own, period) for lender, own in payments.items() if _is_a_loan(own, paid[lender])]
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


def _position(lender: str, payments: list[_Payment], period: _Period) -> Position:
    advances = [payment for payment in payments if payment.flow == Flow.FUNDING]
    attempts = [payment for payment in payments if payment.flow != Flow.FUNDING]
    advanced_on = advances[-1].date if advances else None
    is_invoice_finance = period.version >= 2 and _is_invoice_finance(advances, attempts)
    if is_invoice_finance:
        instalments = [_invoice_fees(advances, attempts, period)]
    else:
        instalments = [_instalment(stream, advanced_on, period) for stream in _streams(attempts)]
    return Position(
        lender=lender,
        advance=sum(payment.amount for payment in advances),
        advanced_on=advanced_on,
        repaid=sum(payment.amount for payment in attempts if payment.flow == Flow.DEBT_SERVICE),
        last_repaid_on=attempts[-1].date if attempts else None,
        instalments=[instalment for instalment in instalments if instalment],
        rows=[payment.id for payment in payments],
        is_collector=payments[-1].kind == Kind.DEBT_COLLECTOR,
        is_invoice_finance=is_invoice_finance,
    )


def _is_invoice_finance(advances: list[_Payment], attempts: list[_Payment]) -> bool:
    """Many advances of different sizes from a business, with no fixed instalments."""
    many = len({advance.amount for advance in advances}) >= FEWEST_INVOICE_ADVANCES
    is_fixed = len({attempt.amount for attempt in attempts}) < len(attempts) / 2
    return many and not is_fixed and advances[-1].kind not in (Kind.PERSON, *OWN_KINDS)


def _invoice_fees(advances: list[_Payment], attempts: list[_Payment], period: _Period) -> Instalment | None:
    """Customers' payments repay the advances, so only the difference is a cost."""
    advanced = sum(advance.amount for advance in advances)
    repaid = sum(attempt.amount for attempt in attempts if attempt.flow == Flow.DEBT_SERVICE)
    fees = min(repaid - advanced, MOST_INVOICE_FEE * advanced)
    if fees <= 0 or (period.end - advances[-1].date).days > QUARTERLY.longest_wait:
        return None
    return Instalment(round(fees * MONTHLY.days / ((period.end - period.start).days + 1)), MONTHLY)


def _streams(attempts: list[_Payment]) -> list[list[_Payment]]:
    """Fixed amounts that run side by side are separate loans. One that follows another is the same loan, repriced."""
    by_amount: dict[int, list[_Payment]] = defaultdict(list)
    for payment in attempts:
        by_amount[payment.amount].append(payment)
    fixed = [stream for stream in by_amount.values() if len(stream) > 1]
    if sum(map(len, fixed)) < 0.7 * len(attempts) or len(fixed) > 8:
        return [attempts] if attempts else []
    return [stream for stream in fixed if not any(other[0].date > stream[-1].date for other in fixed)]


def _instalment(stream: list[_Payment], advanced_on: date | None, period: _Period) -> Instalment | None:
    recent = (_without_redraws(stream) if period.version >= 2 else stream)[-20:]
    cadence = _cadence(sorted({payment.date for payment in recent}), advanced_on, period)
    if (period.end - recent[-1].date).days > cadence.longest_wait:
        return None
    amounts = [payment.amount for payment in recent]
    # A repayment that follows takings is averaged. Otherwise the middle of the last few ignores a catch-up payment.
    varies = len(set(amounts)) > len(amounts) / 2 and cadence.days < 14
    return Instalment(round(mean(amounts) if varies else median(amounts[-3:])), cadence)


def _without_redraws(stream: list[_Payment]) -> list[_Payment]:
    kept = stream[:1]
    for payment in stream[1:]:
        if kept[-1].flow != Flow.RETURNED_DEBIT or (payment.date - kept[-1].date).days > MOST_DAYS_TO_REDRAW:
            kept.append(payment)
    return kept


def _cadence(days: list[date], advanced_on: date | None, period: _Period) -> Cadence:
    if len(days) == 1 and advanced_on and advanced_on < days[0]:
        days = [advanced_on, *days]
    if len(days) > 1:
        # The upper middle is used because a late repayment splits one wait in two.
        waits = sorted((later - earlier).days for earlier, later in pairwise(days))
        cadence = nearest_cadence(waits[len(waits) // 2])
    else:
        # A lone repayment near either end of the statements may be a monthly loan's last or first.
        alone_for = min(days[0] - period.start, period.end - days[0]).days
        cadence = YEARLY if alone_for > MONTHLY.longest_wait else MONTHLY
    if period.version == 1 and cadence.days > QUARTERLY.days:
        return QUARTERLY if len(days) > 1 else MONTHLY
    return cadence
