"""A business's income, costs and debts under each scenario."""

from dataclasses import dataclass
from datetime import timedelta

from ml.simulator.activity import Activity
from ml.simulator.business import Scenario
from ml.simulator.debts import Debts
from ml.simulator.draws import log_uniform, rounded
from ml.simulator.journal import Journal, Posting
from ml.simulator.schedule import due_days
from ml.simulator.transfers import TransferRoutes
from ml.simulator.vocabulary import Range, flows


@dataclass(frozen=True)
class Outlook:
    """The ranges from which a scenario draws.

    `surplus` is the share of revenue left after costs, tax, drawings and ordinary loans, and before short-term loans.
    `reserve` is the share of the period's worst cash shortfall that the opening balance can meet.
    """

    surplus: Range
    growth: Range
    short_loans: tuple[int, int]
    months_of_cash: Range
    reserve: float


OUTLOOKS = {
    Scenario.HEALTHY: Outlook((0.06, 0.18), (0.0, 0.25), (0, 0), (0.3, 1.0), 1.0),
    Scenario.STACKED: Outlook((0.02, 0.1), (-0.15, 0.1), (2, 4), (0.15, 0.4), 0.3),
    Scenario.STRUGGLING: Outlook((-0.03, 0.02), (-0.35, -0.1), (1, 1), (0.05, 0.2), 0.15),
    Scenario.GAMBLER: Outlook((0.05, 0.13), (-0.1, 0.1), (0, 1), (0.2, 0.6), 0.7),
    Scenario.FRAUD: Outlook((0.04, 0.14), (-0.1, 0.15), (0, 1), (0.3, 0.8), 1.0),
}
# How much private spending goes through the business's accounts, where no household account is supplied.
PRIVATE_USE = {"incorporated": (0, 0.05, 0.15, 0.3, 0.6), "unincorporated": (0.1, 0.3, 0.6, 0.9)}
SIMPLE_PRIVATE_USE = 0.4
OUTSIDE_THE_BUDGET = ("FUNDING", "ASSET_PURCHASE", "ASSET_SALE", "TRANSFER_OUT")
SMALLEST_COST_SCALE = 0.3
SIZE_WITH_STAFF = 0.5
MOST_OWNERS_PAY = 380_000_00


def add_business_activity(journal: Journal) -> list[int]:
    """Add everything but own transfers and fraud, and return the yearly cost of each loan running at the end."""
    rng, business = journal.rng, journal.business
    outlook = OUTLOOKS[business.scenario]
    activity, debts = Activity(journal, growth=rng.uniform(*outlook.growth)), Debts(journal)
    activity.add_shares(activity.draw_shares(activity.trade.income) or {"clients": 1}, activity.expected_revenue)
    # Refunds and the like name a party of another flow, so they are added after the costs.
    later = {name for name, flow in flows().items() if any(entry.startswith("from:") for entry in flow.parties)}
    earlier = (flow for flow in flows().values() if flow.name not in later)
    activity.add_by_chance(earlier, private_use=_private_use(journal))
    debts.add_ordinary_loans()
    _spend_the_rest(activity, surplus=rng.uniform(*outlook.surplus))
    _pay_owner_into_household(journal)
    activity.add_by_chance(flow for flow in flows().values() if flow.name in later)

    debts.add_short_loans(rng.randint(*outlook.short_loans))
    debts.add_invoice_finance()
    if business.scenario == Scenario.GAMBLER:
        _add_gambling(activity)
    if business.scenario == Scenario.STRUGGLING:
        _add_arrears(activity)
    return debts.yearly_costs


def _private_use(journal: Journal) -> float:
    traits = journal.business.traits
    if journal.business.simple:
        return SIMPLE_PRIVATE_USE
    if "household" in traits:
        return 1
    return journal.rng.choice(PRIVATE_USE["incorporated" if "incorporated" in traits else "unincorporated"])


def _spend_the_rest(activity: Activity, *, surplus: float) -> None:
    """Add the trade's costs, tax and the owners' pay, scaled so that the period leaves the scenario's surplus."""
    rng, revenue = activity.rng, activity.expected_revenue
    rows = [row for row in activity.journal.postings if row.category not in OUTSIDE_THE_BUDGET]
    left = sum(row.amount for row in rows if row.account.type != "loan" and row.category != "OTHER")
    left += sum(row.amount for row in rows if row.category == "OTHER" and row.relationship.flow.private)
    tax = revenue * rng.uniform(0.04, 0.1)
    budget = left - tax - surplus * revenue

    # The smallest businesses often have no staff.
    works_alone = rng.random() > activity.business.size / SIZE_WITH_STAFF
    percentages = {name: share for name, share in activity.trade.costs.items() if not (works_alone and name == "wages")}
    shares = activity.draw_shares(percentages)
    costs = revenue * sum(shares.values())
    pay = revenue * rng.uniform(0.06, 0.14) / activity.business.size**0.4
    if (spare := budget - costs - pay) > 0:
        # A trade with few costs cannot absorb much more of them, so its owners take the rest.
        pay = min(pay + spare - min(0.55 * spare, 0.3 * costs), MOST_OWNERS_PAY * activity.period.years)
        costs = min(budget - pay, 2 * costs)
    else:
        scale = max(budget / (costs + pay), SMALLEST_COST_SCALE)
        costs, pay = costs * scale, pay * scale
    activity.add_shares(shares, costs)
    activity.add_shares(activity.draw_shares({"tax": 100}), tax)
    activity.add_shares(activity.draw_shares({"owners_pay": 100}), pay)


def _pay_owner_into_household(journal: Journal) -> None:
    """Turn the first owner's pay into transfers to the household account, where that account is supplied."""
    transfers, owner = TransferRoutes(journal), journal.business.owners[0]
    for household in journal.business.accounts_of_type("household"):
        rows: list[Posting] = []
        for row in journal.postings:
            if row.category == "PERSONAL" and row.relationship.party.name == owner:
                rows += transfers.legs(row.day, row.account, household, -row.amount)
            else:
                rows.append(row)
        journal.postings = rows


def _add_gambling(activity: Activity) -> None:
    rng, journal, size = activity.rng, activity.journal, min(activity.business.size, 2.5)
    for _ in range(rng.randint(1, 3)):
        betting = journal.relate("stakes", account=journal.main)
        winning = journal.relate("winnings", party=betting.party, account=journal.main)
        for day in due_days(rng, journal.period, rng.uniform(3, 8)):
            cents = rounded(log_uniform(rng, 5000, 90_000) * size)
            journal.add(betting, day, cents)
            if rng.random() < 0.12:
                journal.add(winning, day + timedelta(days=1), round(cents * rng.uniform(1.5, 5)))
    if rng.random() < 0.5:
        activity.add_series(flows()["crypto"])


def _add_arrears(activity: Activity) -> None:
    """Add a tax payment plan, and perhaps a debt collector and the owner's own money, late in the period."""
    rng, journal = activity.rng, activity.journal
    late = journal.period.since(journal.period.at(rng.uniform(0.4, 0.7)))
    for name, chance in (("tax_plan", 1), ("collector", 0.5), ("owner_capital", 0.6)):
        if rng.random() < chance:
            flow = flows()[name]
            relationship, cents = journal.relate(flow, account=journal.main), rounded(activity.draw_cents(flow))
            for day in due_days(rng, late, rng.choice(flow.every)) or [late.start]:
                journal.add(relationship, day, cents)
