"""What sets businesses apart for a lender: margins, debts, gambling and arrears."""

from dataclasses import dataclass, replace
from datetime import timedelta
from random import Random

from ml.simulator import invented_names
from ml.simulator.business import Business, Scenario
from ml.simulator.descriptions import relate
from ml.simulator.schedule import CADENCE_DAYS, Period, due_days
from ml.simulator.trade import Posting, draw_cents, entry, trade
from ml.simulator.vocabulary import flows


@dataclass(frozen=True)
class Outlook:
    """Ranges for a scenario. `surplus` is the share of revenue left after costs, tax and drawings, before debts."""

    surplus: tuple[float, float]
    growth: tuple[float, float]
    short_loans: tuple[int, int]
    months_of_cash: tuple[float, float]


INSTALMENTS_A_YEAR = {"day": 260, "week": 52, "fortnight": 26, "month": 12}
OUTLOOKS = {
    Scenario.HEALTHY: Outlook((0.08, 0.2), (0.0, 0.25), (0, 0), (0.5, 1.2)),
    Scenario.STACKED: Outlook((0.02, 0.1), (-0.15, 0.1), (2, 4), (0.15, 0.4)),
    Scenario.STRUGGLING: Outlook((-0.03, 0.02), (-0.35, -0.1), (1, 1), (0.05, 0.2)),
    Scenario.GAMBLER: Outlook((0.05, 0.13), (-0.1, 0.1), (0, 1), (0.2, 0.6)),
    Scenario.FRAUD: Outlook((0.04, 0.14), (-0.1, 0.15), (0, 1), (0.3, 0.8)),
}


def live_through(rng: Random, business: Business, period: Period) -> tuple[list[Posting], list[int]]:
    """Return the business's entries under its scenario, and the yearly cost of each loan running at the end."""
    outlook = OUTLOOKS[business.scenario]
    entries = trade(rng, business, period, growth=rng.uniform(*outlook.growth))
    _fit_costs(entries, surplus=rng.uniform(*outlook.surplus))

    yearly_costs = []
    for lender in _distinct_lenders(rng, rng.randint(*outlook.short_loans)):
        every = rng.choice(("day", "week", "week", "fortnight"))
        advance, *repayments = _short_loan(rng, business, period, lender=lender, every=every)
        entries += [advance, *repayments]
        if repayments:
            yearly_costs.append(-repayments[0].amount * INSTALMENTS_A_YEAR[every])
    if rng.random() < 0.35:
        instalment = round(business.monthly_revenue * rng.uniform(0.01, 0.025))
        entries += _series(
            rng, business, period, "repayment", "month", instalment, invented_names.brand(rng, "lender.asset")
        )
        yearly_costs.append(instalment * INSTALMENTS_A_YEAR["month"])

    if business.scenario == Scenario.GAMBLER:
        entries += _gambling(rng, business, period)
    if business.scenario == Scenario.STRUGGLING:
        entries += _arrears(rng, business, period)
    return entries, yearly_costs


def _fit_costs(entries: list[Posting], *, surplus: float) -> None:
    """Scale suppliers and wages so that the year leaves the scenario's surplus."""
    revenue = sum(row.amount for row in entries if row.category.startswith("INCOME"))
    adjustable = [row for row in entries if row.category in ("SUPPLIERS", "WAGES")]
    costs = -sum(row.amount for row in adjustable)
    excess = sum(row.amount for row in entries if row.category != "OTHER") - surplus * revenue
    scale = max(1 + excess / max(costs, 1), 0.3)
    for row in adjustable:
        row.amount = min(round(row.amount * scale), -1)


def _distinct_lenders(rng: Random, count: int) -> list[str]:
    best_known = (
        invented_names.sector_items("names", "lender.business")[:12]
        + invented_names.sector_items("names", "lender.advance")[:3]
    )
    return [invented_names.main_spelling(line) for line in rng.sample(best_known, count)]


def _series(
    rng: Random, business: Business, period: Period, flow: str, every: str, cents: int, party: str | None = None
) -> list[Posting]:
    relationship = relate(rng, business, replace(flows()[flow], methods=["direct_debit"]), party=party)
    return [entry(rng, relationship, day, cents) for day in due_days(rng, period, every)]


def _short_loan(rng: Random, business: Business, period: Period, *, lender: str, every: str) -> list[Posting]:
    """An advance, and fixed instalments that are still running when the period ends."""
    day = period.at(rng.uniform(0.25, 0.75))
    monthly = business.monthly_revenue / 100
    advance = draw_cents(rng, flows()["advance"], 0.25 * monthly, 0.7 * monthly)
    term_days = max(rng.choice((270, 365, 540)), (period.end - day).days + 60)
    instalment = round(advance * rng.uniform(1.15, 1.4) * CADENCE_DAYS[every] / term_days)
    repaying = period.since(day + timedelta(days=1))
    return [
        entry(rng, relate(rng, business, flows()["advance"], party=lender), day, advance),
        *_series(rng, business, repaying, "repayment", every, instalment, lender),
    ]


def _gambling(rng: Random, business: Business, period: Period) -> list[Posting]:
    stakes, winnings = flows()["stakes"], flows()["winnings"]
    entries = []
    for _ in range(rng.randint(1, 3)):
        betting = relate(rng, business, stakes, party=invented_names.brand(rng, "bookmaker.betting"))
        winning = relate(rng, business, winnings, party=betting.party)
        for day in due_days(rng, period, rng.uniform(3, 8)):
            cents = draw_cents(rng, stakes, 50 * business.size, 900 * business.size)
            entries.append(entry(rng, betting, day, cents))
            if rng.random() < 0.12:
                entries.append(entry(rng, winning, day, round(cents * rng.uniform(1.5, 5))))
    if rng.random() < 0.5:
        buying = relate(rng, business, flows()["crypto"])
        entries += [entry(rng, buying, day, draw_cents(rng, stakes, 200, 2000)) for day in due_days(rng, period, 45)]
    return entries


def _arrears(rng: Random, business: Business, period: Period) -> list[Posting]:
    late = period.since(period.at(rng.uniform(0.4, 0.7)))
    entries = _series(rng, business, late, "tax_plan", "fortnight", round(business.size * 40) * 1000)
    if rng.random() < 0.5:
        entries += _series(
            rng, business, late, "collector", "month", 25_000, invented_names.brand(rng, "debt_collector.*")
        )
    if rng.random() < 0.6:
        capital = flows()["owner_capital"]
        cents = draw_cents(rng, capital, 3000 * business.size, 9000 * business.size)
        entries.append(entry(rng, relate(rng, business, capital), late.at(rng.random()), cents))
    return entries
