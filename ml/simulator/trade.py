"""A business's everyday income and spending."""

import math
from dataclasses import dataclass
from datetime import date
from random import Random

from ml.simulator.business import Business
from ml.simulator.descriptions import Relationship, relate
from ml.simulator.schedule import CADENCE_DAYS, DAYS_A_MONTH, Period, due_days
from ml.simulator.vocabulary import FlowSpec, flows, industries

ROUND_CATEGORIES = ("FUNDING", "GAMBLING", "CASH_WITHDRAWAL", "TRANSFER_OUT")
STEADY_CATEGORIES = ("RENT", "INSURANCE", "SERVICES", "BANK_FEES", "PERSONAL")
# Flows that some businesses have in place of another.
ALTERNATIVES = {"terminal": "bank_terminal", "processor_fees": "merchant_fees", "rent": "private_rent"}


@dataclass(slots=True)
class Posting:
    """A row before it has a balance."""

    day: date
    amount: int
    description: str
    category: str
    party: str
    flow: str
    fraud: str = ""
    returned: bool = False


def entry(rng: Random, relationship: Relationship, day: date, cents: int) -> Posting:
    flow = relationship.flow
    return Posting(
        day, flow.sign * cents, relationship.describe(rng, day), flow.category, relationship.party, flow.name
    )


def draw_cents(rng: Random, flow: FlowSpec, low: float, high: float) -> int:
    """Draw an amount between two in dollars, evenly on a log scale, and round where people choose the amount."""
    dollars = math.exp(rng.uniform(math.log(low), math.log(high)))
    is_chosen = flow.category in ROUND_CATEGORIES or flow.name in ("own_in", "own_in_by_name", "drawings")
    draw = rng.random()
    if draw < (0.85 if is_chosen else 0.12) and dollars >= 10:
        return int(float(f"{dollars:.2g}")) // 10 * 1000
    if draw < 0.35 or flow.category == "CASH_WITHDRAWAL":
        return max(round(dollars / 5), 1) * 500 if dollars >= 10 else max(round(dollars), 1) * 100
    return max(round(dollars * 100), 1)


def trade(rng: Random, business: Business, period: Period, *, growth: float) -> list[Posting]:
    """Return the rows of every everyday flow. Revenue changes by the share `growth` over a year."""
    industry = industries()[business.industry]
    streams = industry.streams
    peak = rng.uniform(0, 365)
    swing = rng.uniform(0.03, 0.18)
    uses_alternatives = rng.random() < 0.35

    def level(day: date) -> float:
        season = 1 + swing * math.cos(2 * math.pi * (day.timetuple().tm_yday - peak) / 365)
        return float(season * (1 + growth) ** (((day - period.end).days + period.days / 2) / 365))

    entries = []
    for flow in flows().values():
        applies = flow.every and flow.suits(industry) and (not flow.share or flow.share[0] in streams)
        if not applies or rng.random() > flow.chance:
            continue
        worded_as = flows()[ALTERNATIVES.get(flow.name, flow.name)] if uses_alternatives else flow
        for _ in range(flow.count):
            relationship = relate(rng, business, worded_as)
            every, usual = _pace(rng, business, flow, streams)
            for day in due_days(rng, period, every):
                if flow.share:
                    spread = 0.05 if flow.category == "WAGES" else 0.35
                    cents = round(usual * level(day) * rng.lognormvariate(-(spread**2) / 2, spread))
                elif isinstance(every, str) and flow.category in STEADY_CATEGORIES:
                    cents = round(usual)
                else:
                    cents = _usual_cents(rng, business, flow)
                if flow.name == "cash":
                    cents = round(cents / 500) * 500
                entries.append(entry(rng, relationship, day, max(cents, 1)))
    return entries


def _pace(rng: Random, business: Business, flow: FlowSpec, streams: dict[str, float]) -> tuple[str | float, float]:
    """Return how often one party of the flow has a row, and the row's usual cents."""
    every = flow.every or DAYS_A_MONTH
    if not flow.share:
        return every, _usual_cents(rng, business, flow)
    stream, part = flow.share
    daily = business.monthly_revenue * streams[stream] * part / flow.count / DAYS_A_MONTH
    if every == "invoice":
        usual = 100 * streams["invoice_size"] * rng.lognormvariate(0, 0.5)
        return usual / daily, usual
    return every, daily * (CADENCE_DAYS[every] if isinstance(every, str) else every)


def _usual_cents(rng: Random, business: Business, flow: FlowSpec) -> int:
    low, high = flow.dollars or (1, 1)
    scale = business.size if high > 1500 else business.size**0.5
    return draw_cents(rng, flow, low * scale, high * scale)
