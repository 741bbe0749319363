"""Simulate businesses' statements."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from random import Random

import polars as pl

from ml.categories import DEFAULT_CATEGORIES
from ml.simulator.accounts import AccountPostings
from ml.simulator.business import Business, BusinessFigures, Scenario
from ml.simulator.draws import weighted
from ml.simulator.fraud import plant_fraud
from ml.simulator.journal import Journal
from ml.simulator.profiles import invent_business
from ml.simulator.scenarios import OUTLOOKS, add_business_activity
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
        "flow": pl.String(),
        "trade": pl.String(),
        "account_type": pl.String(),
        "account_name": pl.String(),
        "transfer_id": pl.Int64(),
    }
)
USUAL_MIX = {
    Scenario.HEALTHY: 58,
    Scenario.STACKED: 14,
    Scenario.STRUGGLING: 14,
    Scenario.GAMBLER: 8,
    Scenario.FRAUD: 6,
}
CAPITALS_CHANCE = 0.15
ROLES = {category.code: category.role for category in DEFAULT_CATEGORIES}


@dataclass(frozen=True)
class Simulation:
    """`rows` are in time order within each account. `docs/reference/simulator.md` describes their columns."""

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
    simple: bool = False,
) -> Simulation:
    """Simulate the statements of `customers` businesses, which take the given `scenarios` in turn or a usual mix.

    `simple` businesses are companies with steady sales, one well-known bank and plainly worded rows.
    The same arguments give the same rows, and asking for more customers leaves the earlier ones as they were.
    """
    period = Period(end - timedelta(days=round(months * DAYS_A_MONTH) - 1), end)
    businesses: dict[str, Business] = {}
    frames = [pl.DataFrame(schema=SCHEMA)]
    for number in range(customers):
        rng = Random(f"{seed}/{number}")
        usual = weighted(rng, USUAL_MIX)
        scenario = Scenario(scenarios[number % len(scenarios)]) if scenarios else usual
        business = invent_business(rng, scenario=scenario, industry=industry, bank=bank, simple=simple)
        while business.customer in businesses:
            business = invent_business(rng, scenario=scenario, industry=industry, bank=bank, simple=simple)
        businesses[business.customer] = business
        frames.append(_statements(rng, business, period))
    return Simulation(pl.concat(frames, rechunk=True), list(businesses.values()), period.start, period.end)


def _statements(rng: Random, business: Business, period: Period) -> pl.DataFrame:
    """Return the business's rows, and fill in its true figures and the outcome of its loan."""
    journal = Journal(rng, business, period)
    loan_costs = add_business_activity(journal)
    if business.scenario == Scenario.FRAUD:
        plant_fraud(journal)
    outlook = OUTLOOKS[business.scenario]
    books = AccountPostings(journal, months_of_cash=rng.uniform(*outlook.months_of_cash), reserve=outlook.reserve)
    books.run()

    business.figures = _true_figures(books, loan_costs=loan_costs)
    business.loan_amount = max(round(business.monthly_revenue * rng.uniform(0.3, 1.2) / 500_000), 1) * 500_000
    business.defaulted = rng.random() < _default_probability(business, period)

    text = pl.col("description")
    if not business.simple and rng.random() < CAPITALS_CHANCE:
        text = text.str.to_uppercase()
    return _frame(books).with_columns(text.str.slice(0, business.description_width).str.strip_chars_end())


def _frame(books: AccountPostings) -> pl.DataFrame:
    business = books.business
    posted = [item for account in business.accounts for item in books.posted[account.number]]
    rows = [row for row, _ in posted]
    accounts = [row.account for row in rows]
    columns = {
        "customer": [business.customer] * len(rows),
        "industry": [business.industry or None] * len(rows),
        "bank": [account.bank for account in accounts],
        "account": [account.number for account in accounts],
        "date": [row.day for row in rows],
        "amount": [row.amount for row in rows],
        "currency": ["AUD"] * len(rows),
        "description": [row.description for row in rows],
        "balance": [balance for _, balance in posted],
        "category": [row.category for row in rows],
        "party": [row.relationship.party.name for row in rows],
        "fraud": [bool(row.fraud) for row in rows],
        "scheme": [row.fraud for row in rows],
        "flow": [row.relationship.flow.name for row in rows],
        "trade": [business.trade] * len(rows),
        "account_type": [account.type for account in accounts],
        "account_name": [account.name for account in accounts],
        "transfer_id": [row.transfer_id for row in rows],
    }
    return pl.DataFrame(columns, schema=SCHEMA)


def _true_figures(books: AccountPostings, *, loan_costs: list[int]) -> BusinessFigures:
    rows = [row for posted in books.posted.values() for row, _ in posted]
    totals: Counter[str] = Counter()
    for row in rows:
        # A loan account's interest is already counted in the repayments.
        if not row.returned and row.account.type != "loan":
            totals[ROLES[row.category]] += abs(row.amount)
    legs = Counter(row.transfer_id for row in rows if row.transfer_id and ROLES[row.category] == "neutral")
    return BusinessFigures(
        transactions=len(rows),
        gross_credits=sum(row.amount for row in rows if row.amount > 0),
        true_revenue=totals["revenue"],
        funding=totals["funding"],
        operating_expenses=totals["operating"],
        own_transfer_pairs=sum(count == 2 for count in legs.values()),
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
