"""Turning flows into rows: a business's sales, costs and occasional payments."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from itertools import accumulate
from random import Random

from ml.simulator.descriptions import Relationship
from ml.simulator.draws import log_uniform, noise, rounded
from ml.simulator.journal import Journal
from ml.simulator.schedule import DAYS_A_YEAR, PAYMENTS_A_YEAR, due_days
from ml.simulator.vocabulary import FlowSpec, Shares, flows, simulator_data, trades

MOST_INVOICES_A_YEAR = 450
MOST_PARTIES = 14
SMALLEST_REGULAR_CENTS = 400_00
# How a flow's amounts grow with the size of the business, as a power of it.
SIZE_POWER, PRIVATE_SIZE_POWER = 0.6, 0.2
PRICE_RISE_CHANCE = 0.4
LATE_DAYS = (0, 0, 0, 0, 1, 1, 2, 4)


class Activity:
    """Adds flows to a journal, following the business's seasons and its `growth` over a year."""

    def __init__(self, journal: Journal, *, growth: float) -> None:
        self.journal, self.rng, self.period = journal, journal.rng, journal.period
        self.business, self.trade = journal.business, trades()[journal.business.trade]
        strength = 0.3 if self.business.simple else self.rng.uniform(0.5, 1.1)
        season = [weight**strength for weight in simulator_data("habits")["seasons"][self.trade.season]]
        season = [weight * 12 / sum(season) for weight in season]
        self.levels: dict[date, float] = {
            day: season[day.month - 1] * (1 + growth) ** ((offset - self.period.days / 2) / DAYS_A_YEAR)
            for offset, day in enumerate(self.period.each_day())
        }
        self.expected_revenue = self.business.monthly_revenue * 12 * sum(self.levels.values()) / DAYS_A_YEAR

    def draw_shares(self, percentages: Shares) -> Shares:
        """Return this business's own version of a trade's percentages, as fractions by flow.

        Each one is varied, some minor ones are dropped, and a blend is replaced by the flows of one of its options.
        """
        rng, simple, blends = self.rng, self.business.simple, simulator_data("habits")["blends"]
        shares: Shares = {}
        for name, percentage in percentages.items():
            options = blends.get(name, [{name: 100}])
            options = [option for option in options if all(self.journal.allows(flows()[part]) for part in option)]
            if not options or (not simple and percentage <= 12 and rng.random() < 0.25):
                continue
            share = percentage / 100 * noise(rng, 0.15 if simple or percentage > 50 else 0.35)
            for part, part_percentage in rng.choice(options).items():
                shares[part] = shares.get(part, 0) + share * part_percentage / 100
        return shares

    def add_shares(self, shares: Shares, total: float) -> None:
        """Add flows that together move `total` cents over the period, in proportion to their shares."""
        whole = sum(shares.values())
        for name, share in shares.items():
            flow, cents = flows()[name], total * share / whole
            every = self.rng.choice(flow.every)
            rows = self._invoices(flow, cents) if every == "invoice" else self._regular(flow, every, cents)
            scale = cents / sum(weight for _, _, weight in rows) if rows else 0
            for relationship, day, weight in rows:
                self.journal.add(relationship, day, rounded(weight * scale, relationship.price_step))

    def add_by_chance(self, candidates: Iterable[FlowSpec], *, private_use: float = 1) -> None:
        """Add each flow by its own chance. `private_use` scales the chance of the owners' private flows."""
        for flow in candidates:
            chance = flow.chance * (private_use if flow.private else 1)
            if chance and self.journal.allows(flow) and self.rng.random() < chance:
                for _ in range(self.rng.randint(*flow.count)):
                    self.add_series(flow)

    def add_series(self, flow: FlowSpec) -> None:
        """Add one party's rows of a flow that has amounts of its own."""
        rng = self.rng
        every = rng.choice(flow.every)
        if not (days := self._days(flow, every)):
            return
        relationship = self.journal.relate(flow)
        usual = self.draw_cents(flow, every)
        rises_on = self.period.at(rng.random()) if rng.random() < PRICE_RISE_CHANCE else date.max
        rise = rng.uniform(1.02, 1.08)
        for day in days:
            cents = usual * noise(rng, flow.spread) * (rise if day > rises_on else 1)
            self.journal.add(relationship, self._paid_on(relationship, day), rounded(cents, relationship.price_step))
            if flow.stays and rng.random() < float(every) / flow.stays:
                relationship, usual = self.journal.relate(flow), self.draw_cents(flow, every)

    def draw_cents(self, flow: FlowSpec, every: str | float = "year") -> float:
        """Return the usual amount of one row, which is the trade's usual invoice if the flow has no amounts."""
        scale: float = self.business.size ** (PRIVATE_SIZE_POWER if flow.private else SIZE_POWER)
        if flow.dollars_a_year:
            return 100 * log_uniform(self.rng, *flow.dollars_a_year) * scale / PAYMENTS_A_YEAR[str(every)]
        low, high = flow.dollars or self.trade.invoice
        # A tank of fuel or a subscription costs a large business little more than a small one.
        return 100 * log_uniform(self.rng, low, high) * (scale if high > 1000 and flow.chance else scale**0.3)

    def _days(self, flow: FlowSpec, every: str | float) -> list[date]:
        return [day for day in due_days(self.rng, self.period, every) if not flow.months or day.month in flow.months]

    def _paid_on(self, relationship: Relationship, due: date) -> date:
        """Payments that somebody must remember to make are sometimes a few days late."""
        is_manual = relationship.method in ("pay", "receive", "bpay") and not relationship.flow.together
        return due + timedelta(days=self.rng.choice(LATE_DAYS)) if is_manual else due

    def _invoices(self, flow: FlowSpec, total: float) -> list[tuple[Relationship, date, float]]:
        """Return rows on random days, as many as the usual amount takes to reach `total`, with their relative sizes."""
        rng = self.rng
        count = int(min(total / self.draw_cents(flow), MOST_INVOICES_A_YEAR * self.period.years) + rng.random())
        days = [day for day in self.levels if not flow.months or day.month in flow.months] or list(self.levels)
        chosen = rng.choices(days, cum_weights=list(accumulate(map(self.levels.__getitem__, days))), k=max(count, 1))
        roster, parties = _Roster(self.journal, flow), rng.randint(*flow.count)
        rows = []
        for day in chosen:
            # Squaring gives a few parties most of the rows.
            relationship, size = roster.party_in(int(parties * rng.random() ** 2), day)
            rows.append((relationship, day, size * noise(rng, flow.spread)))
        return rows

    def _regular(self, flow: FlowSpec, every: str | float, total: float) -> list[tuple[Relationship, date, float]]:
        """Return each party's rows at a cadence, with their relative sizes."""
        rng = self.rng
        parties = rng.randint(*flow.count)
        if flow.dollars_a_year:
            parties = round(total / self.period.years / (100 * log_uniform(rng, *flow.dollars_a_year)))
            parties = min(max(parties, 1), MOST_PARTIES)
        roster, days = _Roster(self.journal, flow), self._days(flow, every)
        parties = min(parties, 1 + int(total / max(len(days), 1) / SMALLEST_REGULAR_CENTS))
        rows = []
        for place in range(parties):
            if place and not flow.together:
                days = self._days(flow, every if flow.dollars_a_year else rng.choice(flow.every))
            for day in days:
                relationship, size = roster.party_in(place, day)
                weight = size * noise(rng, flow.spread) / len(days)
                if flow.spread >= 0.1:
                    weight *= self.levels[day]
                if every == "weekday" and day.weekday() == 0 and "weekends" in self.business.traits:
                    weight *= 2.6
                rows.append((relationship, self._paid_on(relationship, day), weight))
        return rows


@dataclass
class _Roster:
    """The parties of one flow. Each fills a numbered place, and gives way to a new party after `flow.stays` days."""

    journal: Journal
    flow: FlowSpec
    _tenures: dict[int, tuple[float, float]] = field(default_factory=dict)
    _parties: dict[tuple[int, int], tuple[Relationship, float]] = field(default_factory=dict)

    def party_in(self, place: int, day: date) -> tuple[Relationship, float]:
        """Return the relationship that holds a place on a day, and the relative size of its amounts."""
        rng, turn = self.journal.rng, 0
        if self.flow.stays:
            if place not in self._tenures:
                self._tenures[place] = (self.flow.stays * noise(rng, 0.4), rng.random())
            days, phase = self._tenures[place]
            turn = int((day - self.journal.period.start).days / days + phase)
        if (place, turn) not in self._parties:
            self._parties[place, turn] = (self._relate(rng), noise(rng, 0.3 if self.flow.together else 0.5))
        return self._parties[place, turn]

    def _relate(self, rng: Random) -> Relationship:
        if not self._parties:
            return self.journal.relate(self.flow)
        first, _ = next(iter(self._parties.values()))
        if self.flow.together:
            relationship = self.journal.relate(self.flow, account=first.account, method=first.method)
            return replace(relationship, template=first.template, memos=first.memos)
        # Customers are all given the same account to pay into, though a few still have an old one.
        is_directed = self.flow.sign > 0 and rng.random() < 0.95
        return self.journal.relate(self.flow, account=first.account if is_directed else None)
