"""Simulate businesses' statements."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from random import Random

import polars as pl

from ml.categories import DEFAULT_CATEGORIES
from ml.simulator.accounts import AccountPostings
from ml.simulator.business import Business, BusinessFigures, Scenario, invent_business
from ml.simulator.fraud import plant_fraud
from ml.simulator.scenarios import OUTLOOKS, live_through
from ml.simulator.schedule import DAYS_A_MONTH, Period

SCHEMA = pl.Schema(
    {
        "customer": pl.String(),
        "industry": pl.String(),
        "bank": pl.String(),
        "account": pl.String(),
        "date": pl.Date(),
        "amount": pl.Int64(),
        "currency": pl.String(),
        "description": pl.String(),
        "balance": pl.Int64(),
        "category": pl.String(),
        "party": pl.String(),
        "fraud": pl.Boolean(),
        "scheme": pl.String(),
    }
)
USUAL_MIX = {
    Scenario.HEALTHY: 58,
    Scenario.STACKED: 14,
    Scenario.STRUGGLING: 14,
    Scenario.GAMBLER: 8,
    Scenario.FRAUD: 6,
}
ROLES = {category.code: category.role for category in DEFAULT_CATEGORIES}


@dataclass(frozen=True)
class Simulation:
    """`rows` are in time order within each account. `category`, `party`, `fraud` and `scheme` are the truth."""

    rows: pl.DataFrame
    businesses: list[Business]
    start: date
    end: date


def simulate(
    *,
    customers: int,
    months: int = 12,
    seed: int,
    end: date,
    scenarios: Sequence[Scenario | str] = (),
    industry: str | None = None,
    bank: str | None = None,
) -> Simulation:
    """Simulate the statements of `customers` businesses, which take the given `scenarios` in turn or a usual mix.

    The same arguments give the same rows, and asking for more customers leaves the earlier ones as they were.
    """
    period = Period(end - timedelta(days=round(months * DAYS_A_MONTH) - 1), end)
    businesses: dict[str, Business] = {}
    frames = [pl.DataFrame(schema=SCHEMA)]
    for number in range(customers):
        rng = Random(f"{seed}/{number}")
        usual = rng.choices(list(USUAL_MIX), list(USUAL_MIX.values()))[0]
        scenario = Scenario(scenarios[number % len(scenarios)]) if scenarios else usual
        business = invent_business(rng, scenario=scenario, industry=industry, bank=bank)
        while business.customer in businesses:
            business = invent_business(rng, scenario=scenario, industry=industry, bank=bank)
        businesses[business.customer] = business
        frames.append(_statements(rng, business, period))
    return Simulation(pl.concat(frames, rechunk=True), list(businesses.values()), period.start, period.end)


def _statements(rng: Random, business: Business, period: Period) -> pl.DataFrame:
    entries, loan_costs = live_through(rng, business, period)
    if business.scenario == Scenario.FRAUD:
        entries += plant_fraud(rng, business, period)
    books = AccountPostings(rng, business, months_of_cash=rng.uniform(*OUTLOOKS[business.scenario].months_of_cash))
    books.run(entries, period)

    business.figures = _true_figures(books, loan_costs=loan_costs)
    business.loan_amount = max(round(business.monthly_revenue * rng.uniform(0.3, 1.2) / 500_000), 1) * 500_000
    business.defaulted = rng.random() < _default_probability(business, period)

    posted = sorted(books.posted, key=lambda item: business.accounts.index(item[1]))
    rows = [
        (
            *(business.customer, business.industry, account.bank, account.number),
            *(row.day, row.amount, "AUD", row.description, balance),
            *(row.category, row.party, bool(row.fraud), row.fraud),
        )
        for row, account, balance in posted
    ]
    return pl.DataFrame(rows, schema=SCHEMA, orient="row")


def _true_figures(books: AccountPostings, *, loan_costs: list[int]) -> BusinessFigures:
    rows = [row for row, _, _ in books.posted]

    def total(role: str) -> int:
        return abs(sum(row.amount for row in rows if ROLES[row.category] == role and not row.returned))

    return BusinessFigures(
        transactions=len(rows),
        gross_credits=sum(row.amount for row in rows if row.amount > 0),
        true_revenue=total("revenue"),
        funding=total("funding"),
        operating_expenses=total("operating"),
        own_transfer_pairs=books.transfer_pairs,
        missing_accounts=len(books.missing_accounts),
        dishonours=books.dishonours,
        active_lenders=len(loan_costs),
        yearly_debt_cost=sum(loan_costs),
        gambling=-sum(row.amount for row in rows if row.category == "GAMBLING"),
        negative_days=books.negative_days,
    )


def _default_probability(business: Business, period: Period) -> float:
    """An invented relation, so that a scorecard has something to find. It says nothing about real borrowers."""
    figures = business.figures
    revenue = max(figures.true_revenue, 1)
    log_odds = (
        -1.9
        - 5 * (revenue - figures.operating_expenses) / revenue
        + 0.5 * figures.active_lenders
        + 0.25 * min(figures.dishonours, 6)
        + 2 * figures.negative_days / period.days
        + 18 * figures.gambling / revenue
        + 0.5 * business.loan_amount / business.monthly_revenue
        + 1.5 * (business.scenario == Scenario.FRAUD)
    )
    return 1 / (1 + math.exp(-log_odds))
