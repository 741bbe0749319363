"""Planted fraud, by the business or against it. Each row carries the name of its scheme."""

from collections.abc import Callable
from datetime import timedelta
from random import Random

from ml.simulator.descriptions import Relationship
from ml.simulator.journal import Journal
from ml.simulator.parties import Party


def plant_fraud(journal: Journal) -> None:
    for name, plant in SCHEMES.items():
        before = len(journal.postings)
        plant(journal.rng, journal)
        for row in journal.postings[before:]:
            row.fraud = name


def _relate(journal: Journal, flow: str, party: Party | None = None) -> Relationship:
    return journal.relate(flow, party=party, account=journal.main)


def _thousands(journal: Journal, low: int, high: int, *, least: int = 1) -> int:
    """Return whole thousands of dollars in cents, from a range that grows with the business."""
    return max(round(journal.business.size * journal.rng.randint(low, high)), least) * 1000_00


def _round_trips(rng: Random, journal: Journal) -> None:
    """An associate pays invented invoices, and gets the money back within days."""
    paying = _relate(journal, "clients")
    repaid = _relate(journal, "other_suppliers", paying.party)
    for _ in range(rng.randint(5, 7)):
        day, cents = journal.period.at(rng.uniform(0.6, 0.95)), _thousands(journal, 4, 12)
        journal.add(paying, day, cents).category = "OTHER"
        journal.add(repaid, day + timedelta(rng.randint(1, 3)), cents).category = "OTHER_DEBIT"


def _structuring(rng: Random, journal: Journal) -> None:
    """Cash is banked over a few days in amounts just under the $10,000 that banks must report."""
    banking, first = _relate(journal, "cash"), journal.period.at(rng.uniform(0.3, 0.9))
    for offset in sorted(rng.sample(range(12), rng.randint(6, 8))):
        journal.add(banking, first + timedelta(days=offset), rng.randrange(9000, 9951, 50) * 100)


def _window_dressing(rng: Random, journal: Journal) -> None:
    """Large round credits from new payers lift the balance just before the application."""
    for _ in range(rng.randint(2, 3)):
        day = max(journal.period.end - timedelta(days=rng.randint(1, 20)), journal.period.start)
        journal.add(_relate(journal, "private_clients"), day, _thousands(journal, 12, 30)).category = "OTHER"


def _cash_out(rng: Random, journal: Journal) -> None:
    """A stranger's money passes through, and leaves as cash on the same day."""
    for _ in range(rng.randint(4, 6)):
        day, cents = journal.period.at(rng.uniform(0.1, 0.95)), rng.randrange(4000, 9000, 100) * 100
        journal.add(_relate(journal, "private_clients"), day, cents).category = "OTHER"
        journal.add(_relate(journal, "counter"), day, cents - rng.randint(1, 3) * 100_00)


def _card_testing(rng: Random, journal: Journal) -> None:
    """A stolen card is tried with bursts of tiny charges at unknown merchants."""
    for _ in range(2):
        day = journal.period.at(rng.uniform(0.1, 0.95))
        for _ in range(rng.randint(15, 20)):
            journal.add(_relate(journal, "unknown_software"), day, rng.randint(50, 300)).category = "OTHER_DEBIT"


def _false_payees(rng: Random, journal: Journal) -> None:
    """Large round sums go to payees who are never seen again."""
    for _ in range(rng.randint(4, 6)):
        day = journal.period.at(rng.uniform(0.1, 0.95))
        journal.add(_relate(journal, "sundry"), day, _thousands(journal, 4, 9, least=3))


SCHEMES: dict[str, Callable[[Random, Journal], None]] = {
    "round_trip": _round_trips,
    "structuring": _structuring,
    "window_dressing": _window_dressing,
    "cash_out": _cash_out,
    "card_testing": _card_testing,
    "false_payee": _false_payees,
}
