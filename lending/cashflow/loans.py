"""The loan that is asked for, and what it costs."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Loan:
    """`amount` is in cents, and `rate` is per cent a year on the reducing balance."""

    amount: int
    term_months: int
    rate: float

    @property
    def monthly_cost_of_a_cent(self) -> float:
        monthly = self.rate / 1200
        if not monthly:
            return 1 / self.term_months
        return monthly / (1 - (1 + monthly) ** -self.term_months)

    @property
    def monthly_repayment(self) -> int:
        return round(self.amount * self.monthly_cost_of_a_cent)

    @property
    def yearly_cost(self) -> int:
        return 12 * self.monthly_repayment


@dataclass(frozen=True)
class Adjustments:
    """An analyst's changes to cover: a share of drawings added back, rows left out, and lenders to be paid out."""

    drawings_added_back: float = 0.0
    one_offs: tuple[int, ...] = ()
    refinanced: tuple[str, ...] = ()


@dataclass(frozen=True)
class Request:
    """What the figures are wanted for. With no loan, cover is that of the existing debts alone."""

    loan: Loan | None = None
    applied_on: date | None = None
    adjustments: Adjustments = Adjustments()


@dataclass(frozen=True)
class Standards:
    """What a lender asks of the statements and of cover. The usual terms price a loan where none is proposed."""

    cover_floor: float = 1.25
    least_months: int = 6
    most_days_old: int = 30
    usual_term_months: int = 24
    usual_rate: float = 15.0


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
    return max(0, int(monthly_room / terms.monthly_cost_of_a_cent) // 100 * 100)
