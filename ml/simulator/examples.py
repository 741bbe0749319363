"""Labelled rows with as much variety as possible, for a model to learn from."""

from datetime import date, timedelta
from random import Random

import polars as pl

from ml.simulator.business import Business, Scenario, invent_business
from ml.simulator.descriptions import relate
from ml.simulator.other_banks import OtherBank
from ml.simulator.trade import draw_cents
from ml.simulator.vocabulary import FlowSpec, flows, industries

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
        business = invent_business(rng, scenario=Scenario.HEALTHY)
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


def _amount(rng: Random, business: Business, flow: FlowSpec) -> int:
    low, high = flow.dollars or SHARE_FLOW_DOLLARS["in" if flow.sign > 0 else "out"]
    # Real amounts stray well outside the usual range, and must not outweigh the words when they do.
    spread = rng.lognormvariate(0, 0.6) * business.size**0.5
    return flow.sign * draw_cents(rng, flow, low * spread, high * spread)
