"""Unrelated labelled rows for the starter model.

This package has its own code and data, so that a change to the simulator does not change the starter's rows.
"""

import math
from datetime import date, timedelta
from random import Random

import polars as pl

from ml.simulator.examples.business import ExampleBusiness, ExampleScenario, invent_business
from ml.simulator.examples.descriptions import relate
from ml.simulator.examples.other_banks import OtherBank
from ml.simulator.examples.vocabulary import ExampleFlowSpec, flows, industries

SCHEMA = pl.Schema(
    {
        "customer": pl.String(),
        "industry": pl.String(),
        "bank": pl.String(),
        "date": pl.Date(),
        "amount": pl.Int64(),
        "description": pl.String(),
        "category": pl.String(),
        "flow": pl.String(),
        "own_names": pl.List(pl.String()),
    }
)
SHARE_FLOW_DOLLARS = {"in": (60, 9000), "out": (30, 6000)}
ROUND_CATEGORIES = ("FUNDING", "GAMBLING", "CASH_WITHDRAWAL", "TRANSFER_OUT")
OTHER_BANK_CHANCE = 0.3
# Some exports and data feeds cut every description to one of these widths.
CUT_CHANCE, LINE_WIDTHS = 0.2, (18, 20, 24, 30, 32, 40)


def examples(*, customers: int, seed: int, end: date) -> pl.DataFrame:
    """Return a few dozen unrelated rows for each business, every one with a new party and new wording.

    A real statement repeats a few relationships hundreds of times, which teaches a model little for its size.
    Some rows come a second time, cut short.
    """
    rng = Random(seed)
    rows = []
    for number in range(customers):
        business = invent_business(rng, scenario=ExampleScenario.HEALTHY)
        trade = industries()[business.industry]
        # Lenders record an industry finely, broadly or not at all.
        industry = rng.choice((trade.name, trade.name, trade.sector, None))
        other_bank = OtherBank.invent(rng) if rng.random() < OTHER_BANK_CHANCE else None
        bank = None if other_bank else business.bank
        suited = [flow for flow in flows().values() if flow.suits(trade)]
        weights = [flow.examples for flow in suited]
        for flow in rng.choices(suited, weights, k=round(sum(weights))):
            day = end - timedelta(days=rng.randrange(365))
            relationship = relate(rng, business, flow, common_chance=0.35, other_bank=other_bank)
            description = relationship.describe(rng, day)
            identity = (f"simulated {number}", industry, bank, day, _amount(rng, business, flow))
            truth = (flow.category, flow.name, business.own_names)
            rows.append((*identity, description, *truth))
            if len(description) > (width := rng.choice(LINE_WIDTHS)) and rng.random() < CUT_CHANCE:
                rows.append((*identity, description[:width].rstrip(), *truth))
    return pl.DataFrame(rows, schema=SCHEMA, orient="row")


def _amount(rng: Random, business: ExampleBusiness, flow: ExampleFlowSpec) -> int:
    low, high = flow.dollars or SHARE_FLOW_DOLLARS["in" if flow.sign > 0 else "out"]
    # Real amounts stray well outside the usual range, and must not outweigh the words when they do.
    spread = rng.lognormvariate(0, 0.6) * business.size**0.5
    return flow.sign * draw_cents(rng, flow, low * spread, high * spread)


def draw_cents(rng: Random, flow: ExampleFlowSpec, low: float, high: float) -> int:
    """Draw an amount between two in dollars, evenly on a log scale, and round where people choose the amount."""
    dollars = math.exp(rng.uniform(math.log(low), math.log(high)))
    is_chosen = flow.category in ROUND_CATEGORIES or flow.name in ("own_in", "own_in_by_name", "drawings")
    draw = rng.random()
    if draw < (0.85 if is_chosen else 0.12) and dollars >= 10:
        return int(float(f"{dollars:.2g}")) // 10 * 1000
    if draw < 0.35 or flow.category == "CASH_WITHDRAWAL":
        return max(round(dollars / 5), 1) * 500 if dollars >= 10 else max(round(dollars), 1) * 100
    return max(round(dollars * 100), 1)
