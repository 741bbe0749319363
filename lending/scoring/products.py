"""A lender's products: what each may lend, and at what price."""

from dataclasses import dataclass
from itertools import pairwise

from lending.cashflow.loans import Loan
from lending.scoring.rules import PolicyRule, RuleAction

GRADES = "ABCDE"


@dataclass(frozen=True)
class Product:
    """Amounts are in cents and terms in months. Its fees are `fee` plus `fee_percent` of the amount.

    It is not offered to a grade that has no rate. `cover_floor` and `most_lenders` replace the policy's, if given.
    """

    name: str
    least_amount: int
    most_amount: int
    shortest_term: int
    longest_term: int
    rate_a: float
    rate_b: float | None = None
    rate_c: float | None = None
    rate_d: float | None = None
    rate_e: float | None = None
    frequency: str = "monthly"
    fee: int = 0
    fee_percent: float = 0.0
    cover_floor: float | None = None
    most_lenders: int | None = None
    conditions: str = ""  # Of every offer, one to a line.

    @property
    def rates(self) -> dict[str, float]:
        """By grade, best first."""
        rates = self.rate_a, self.rate_b, self.rate_c, self.rate_d, self.rate_e
        return {grade: rate for grade, rate in zip(GRADES, rates, strict=True) if rate is not None}

    def loan(self, amount: int, term_months: int, grade: str) -> Loan:
        """A grade that has no rate, or a case that has no grade, is costed at the highest rate."""
        rates = self.rates
        fees = self.fee + round(amount * self.fee_percent / 100)
        return Loan(amount, term_months, rates.get(grade, max(rates.values())), fees, self.frequency)

    @property
    def limits(self) -> tuple[PolicyRule, ...]:
        least, most, shortest, longest = self.least_amount / 100, self.most_amount / 100, *self.terms
        conditions = {
            f"amount < {least:.15g} or amount > {most:.15g}": f"is for amounts from {least:,.0f} to {most:,.0f}",
            f"term_months < {shortest} or term_months > {longest}": f"is for terms of {shortest} to {longest} months",
        }
        if unpriced := " or ".join(f'grade is "{grade}"' for grade in GRADES if grade not in self.rates):
            conditions[unpriced] = "needs a stronger cash flow than the statements show"
        return tuple(
            PolicyRule(when, RuleAction.DECLINE.value, f"{self.name} {reason}.", self.name)
            for when, reason in conditions.items()
        )

    @property
    def terms(self) -> tuple[int, int]:
        return self.shortest_term, self.longest_term

    def contradictions(self) -> dict[str, str]:
        """What is wrong, by the field to put right."""
        found = {}
        if self.most_amount < self.least_amount:
            found["most_amount"] = "This is under the least amount."
        if self.longest_term < self.shortest_term:
            found["longest_term"] = "This is under the shortest term."
        if not 0 <= self.fee < self.least_amount:
            found["fee"] = "This must be from zero to under the least amount."
        for better, grade in pairwise(GRADES):
            if grade in self.rates and better not in self.rates:
                found[f"rate_{better.lower()}"] = f"Grade {grade} has a rate, so grade {better} needs one."
            elif grade in self.rates and self.rates[grade] < self.rates[better]:
                found[f"rate_{grade.lower()}"] = f"This is under the rate of grade {better}, which is safer."
        return found
