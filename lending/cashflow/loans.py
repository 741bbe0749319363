"""The loan that is asked for, and what it costs."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

# "daily" is each business day.
INSTALMENTS_A_YEAR = {"daily": 261, "weekly": 52, "fortnightly": 26, "monthly": 12}


class ScheduleLine(NamedTuple):
    """One repayment, the interest within it, and the balance that it leaves. All are in cents."""

    payment: int
    interest: int
    balance: int


@dataclass(frozen=True)
class Loan:
    """A loan that is repaid in equal instalments, at one of the frequencies in `INSTALMENTS_A_YEAR`.

    `amount` and `fees` are in cents. The fees are added to the opening balance, and `rate` is per cent a year on the
    reducing balance.
    """

    amount: int
    term_months: int
    rate: float
    fees: int = 0
    frequency: str = "monthly"

    @property
    def instalments_a_year(self) -> int:
        return INSTALMENTS_A_YEAR[self.frequency]

    @property
    def instalment_count(self) -> int:
        """As many as fall within the term."""
        return self.term_months * self.instalments_a_year // 12

    @property
    def instalment(self) -> int:
        return round((self.amount + self.fees) * self._instalment_for_a_cent)

    @property
    def yearly_cost(self) -> int:
        """The rate at which it is repaid, even if it runs for under a year."""
        return self.instalments_a_year * self.instalment

    @property
    def monthly_repayment(self) -> int:
        """The average cost of a month, at any frequency."""
        return round(self.yearly_cost / 12)

    @property
    def monthly_cost_of_a_cent(self) -> float:
        return self._instalment_for_a_cent * (self.instalments_a_year / 12)

    @property
    def total_cost(self) -> int:
        return sum(line.payment for line in self.schedule())

    def schedule(self) -> Iterator[ScheduleLine]:
        """Interest is rounded to the cent in each period, and the last payment clears whatever that leaves."""
        balance, instalment = self.amount + self.fees, self.instalment
        for remaining in reversed(range(self.instalment_count)):
            interest = round(balance * self._rate_a_period)
            payment = min(instalment, balance + interest) if remaining else balance + interest
            balance += interest - payment
            yield ScheduleLine(payment, interest, balance)

    @property
    def _rate_a_period(self) -> float:
        return self.rate / (100 * self.instalments_a_year)

    @property
    def _instalment_for_a_cent(self) -> float:
        if not (rate := self._rate_a_period):
            return 1 / self.instalment_count
        return rate / (1 - (1 + rate) ** -self.instalment_count)


class Commitment(NamedTuple):
    """A loan that this lender has already approved for the customer. `key` names it in `Adjustments.refinanced`."""

    key: str
    loan: Loan
    approved_on: date


@dataclass(frozen=True)
class Adjustments:
    """An analyst's changes to cover: a share of drawings added back, rows left out, and lenders to be paid out.

    `position_kinds` pairs a lender with the kind of finance that it is said to give.
    """

    drawings_added_back: float = 0.0
    one_offs: tuple[int, ...] = ()
    refinanced: tuple[str, ...] = ()
    position_kinds: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Request:
    """What the figures are wanted for. With no loan, cover is that of the existing debts alone."""

    loan: Loan | None = None
    applied_on: date | None = None
    adjustments: Adjustments = Adjustments()
    commitments: tuple[Commitment, ...] = ()
    owners: tuple[str, ...] = ()
    product: str = ""


@dataclass(frozen=True)
class Standards:
    """What a lender asks of the statements and of cover. The usual terms price a loan where none is proposed.

    Cover deducts `living_allowance` cents a year for each owner who is not on wages, unless it deducts all drawings.
    """

    cover_floor: float = 1.25
    least_months: int = 6
    most_days_old: int = 30
    usual_term_months: int = 24
    usual_rate: float = 15.0
    living_allowance: int = 45_000_00
    deduct_all_drawings: bool = False
    every_lender_stacks: bool = False


def implied_rate(amount: int, term_months: int, monthly_repayment: int) -> float:
    """The rate, from 0 to 200 per cent and to three places, that gives this repayment."""
    return (
        bisect_left(
            range(200_000), monthly_repayment, key=lambda rate: Loan(amount, term_months, rate / 1000).monthly_repayment
        )
        / 1000
    )


def largest_affordable(*, yearly_surplus: int, yearly_debt_cost: int, floor: float, terms: Loan) -> int:
    """The most, in whole currency units as cents, that could be lent on these terms with cover still at the floor."""
    monthly_room = int((yearly_surplus / floor - yearly_debt_cost) // 12)
    return max(0, (int(monthly_room / terms.monthly_cost_of_a_cent) - terms.fees) // 100 * 100)
