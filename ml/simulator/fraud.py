"""Planted fraud, by the business or against it. Each row carries the name of its scheme."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from random import Random

from ml.simulator.business import Business
from ml.simulator.descriptions import relate
from ml.simulator.schedule import Period
from ml.simulator.trade import Posting, entry
from ml.simulator.vocabulary import flows


def plant_fraud(rng: Random, business: Business, period: Period) -> list[Posting]:
    entries = []
    for scheme in SCHEMES:
        entries += [
            replace(row, fraud=scheme) for row in SCHEMES[scheme](rng, business, period) if row.day <= period.end
        ]
    return entries


def _round_trips(rng: Random, business: Business, period: Period) -> list[Posting]:
    """An associate pays invented invoices, and gets the money back within days."""
    paying = relate(rng, business, flows()["regular_clients"])
    repaid = relate(rng, business, flows()["other_suppliers"], party=paying.party)
    entries = []
    for _ in range(rng.randint(5, 7)):
        day, cents = period.at(rng.uniform(0.6, 0.95)), round(business.size * rng.randint(4, 12)) * 100_000
        entries.append(replace(entry(rng, paying, day, cents), category="OTHER"))
        entries.append(replace(entry(rng, repaid, day + timedelta(rng.randint(1, 3)), cents), category="OTHER_DEBIT"))
    return entries


def _structuring(rng: Random, business: Business, period: Period) -> list[Posting]:
    """Cash is banked over a few days in amounts just under the $10,000 that banks must report."""
    banking = relate(rng, business, flows()["cash"])
    first = period.at(rng.uniform(0.3, 0.9))
    days = [first + timedelta(days=offset) for offset in sorted(rng.sample(range(12), rng.randint(6, 8)))]
    return [entry(rng, banking, day, rng.randrange(9000, 9951, 50) * 100) for day in days]


def _window_dressing(rng: Random, business: Business, period: Period) -> list[Posting]:
    """Large round credits from new payers lift the balance just before the application."""
    days = [max(period.end - timedelta(days=rng.randint(1, 20)), period.start) for _ in range(rng.randint(2, 3))]
    payers = [relate(rng, business, flows()["private_clients"]) for _ in days]
    return [
        replace(entry(rng, payer, day, round(business.size * rng.randint(12, 30)) * 100_000), category="OTHER")
        for payer, day in zip(payers, days, strict=True)
    ]


def _cash_out(rng: Random, business: Business, period: Period) -> list[Posting]:
    """A stranger's money passes through, and leaves as cash on the same day."""
    entries = []
    for _ in range(rng.randint(4, 6)):
        day, cents = period.at(rng.uniform(0.1, 0.95)), rng.randrange(4000, 9000, 100) * 100
        entries.append(
            replace(entry(rng, relate(rng, business, flows()["private_clients"]), day, cents), category="OTHER")
        )
        entries.append(entry(rng, relate(rng, business, flows()["counter"]), day, cents - rng.randint(1, 3) * 10_000))
    return entries


def _card_testing(rng: Random, business: Business, period: Period) -> list[Posting]:
    """A stolen card is tried with bursts of tiny charges at unknown merchants."""
    days = [period.at(rng.uniform(0.1, 0.95)) for _ in range(2)]
    charges = [
        (day, relate(rng, business, flows()["unknown_software"])) for day in days for _ in range(rng.randint(15, 20))
    ]
    return [
        replace(entry(rng, merchant, day, rng.randint(50, 300)), category="OTHER_DEBIT") for day, merchant in charges
    ]


def _false_payees(rng: Random, business: Business, period: Period) -> list[Posting]:
    """Large round sums go to payees who are never seen again."""
    payees = [relate(rng, business, flows()["sundry"]) for _ in range(rng.randint(4, 6))]
    return [
        entry(rng, payee, period.at(rng.uniform(0.1, 0.95)), max(round(business.size * rng.randint(4, 9)), 3) * 100_000)
        for payee in payees
    ]


SCHEMES: dict[str, Callable[[Random, Business, Period], list[Posting]]] = {
    "round_trip": _round_trips,
    "structuring": _structuring,
    "window_dressing": _window_dressing,
    "cash_out": _cash_out,
    "card_testing": _card_testing,
    "false_payee": _false_payees,
}
