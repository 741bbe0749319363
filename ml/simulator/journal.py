"""The rows that a business's activity gives rise to, before they are posted to its accounts."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from random import Random

from ml.simulator.bank_wording import BankWording
from ml.simulator.business import Business, SimulatedAccount
from ml.simulator.descriptions import Relationship
from ml.simulator.draws import price_step
from ml.simulator.parties import Party, make_party, pick, spell
from ml.simulator.schedule import Period, business_day
from ml.simulator.vocabulary import FlowSpec, flows, simulator_data

CARD_METHODS = ("card", "card_online", "card_abroad", "card_refund")
# A person types the memo of these payments, so it varies from one to the next.
TYPED_METHODS = ("receive", "pay")
ANY_DAY_METHODS = (*CARD_METHODS, *TYPED_METHODS, "atm")
AUSTRALIA = re.compile(r"( \{state[^}]*\})?( AUS?\b)+")


@dataclass(slots=True)
class Posting:
    """A row without its balance. The two legs of a transfer between own accounts share a `transfer_id`."""

    relationship: Relationship
    day: date
    amount: int
    description: str
    category: str
    fraud: str = ""
    returned: bool = False
    transfer_id: int | None = None

    @property
    def account(self) -> SimulatedAccount:
        return self.relationship.account


class Journal:
    """Collects one business's postings, and remembers its parties and its habits of payment."""

    def __init__(self, rng: Random, business: Business, period: Period) -> None:
        self.rng, self.business, self.period = rng, business, period
        self.main = business.accounts[0]
        self.postings: list[Posting] = []
        self.opening_balances: dict[SimulatedAccount, int] = {}
        self.transfers = 0
        self._parties: dict[str, list[Party]] = defaultdict(list)
        banks = dict.fromkeys(account.bank for account in business.accounts)
        self._wordings = {bank: BankWording(rng, bank) for bank in banks}
        self._credit_card_use = rng.uniform(0.3, 0.95)
        self._second_account_use = rng.uniform(0.1, 0.5)
        self._no_memo_chance = 0 if business.simple else rng.choice((0, 0.05, 0.15, 0.3, 0.7))

    def allows(self, flow: FlowSpec) -> bool:
        return self.business.traits.issuperset(flow.needs) and not (flow.hard and self.business.simple)

    def draw_party(self, entries: Sequence[str]) -> Party:
        """Return a new party, or for "from:FLOW" one that the business already deals with in that flow."""
        entry = pick(self.rng, self.business, entries)
        if not entry.startswith("from:"):
            return make_party(self.rng, self.business, entry)
        flow = entry.removeprefix("from:")
        return self.rng.choice(self._parties[flow]) if self._parties[flow] else self.draw_party(flows()[flow].parties)

    def relate(
        self,
        flow: FlowSpec | str,
        *,
        party: Party | None = None,
        account: SimulatedAccount | None = None,
        method: str | None = None,
        other: SimulatedAccount | None = None,
    ) -> Relationship:
        """Start a relationship of a flow, drawing whatever is not given. `other` is the far side of a transfer."""
        rng, business = self.rng, self.business
        flow = flows()[flow] if isinstance(flow, str) else flow
        party = party or self.draw_party(flow.parties)
        self._parties[flow.name].append(party)
        method = method or rng.choice(flow.methods)
        if method == "gateway" and business.simple:
            method = "direct_debit"
        account = account or self._account_for(flow, method)
        fixed = {"name": spell(rng, business, party, on_card=method in CARD_METHODS)}
        # A flow lists its plainest memo first.
        entries = flow.memos[:1] if business.simple else flow.memos
        memos = [pick(rng, business, entries) for _ in range(rng.randint(1, 3) if method in TYPED_METHODS else 1)]

        if method == "pay" and rng.random() < self._no_memo_chance:
            memos = [""]
        elif method == "gateway":
            name, memo = rng.choice(simulator_data("habits")["gateways"])
            fixed["name"], memos = name.format(party=party.name, PARTY=party.name.upper()), [memo]
            method = "direct_debit" if flow.sign < 0 else "direct_credit"
        elif method in ("card_online", "card_abroad"):
            city = rng.choice(simulator_data("names")["cities" if method == "card_online" else "cities_abroad"])
            fixed["name"] = rng.choice(party.spellings)
            fixed["suburb"], _, fixed["state"] = city.rpartition(" ")
        if other:
            fixed |= {"account": other.number, "last4": other.number[-4:], "bsb": other.bsb.replace("-", "")}
            fixed |= {"product": other.name, "bank": other.bank}

        template, step = self._template(account, method), price_step(rng, flow.rounding)
        return Relationship(business, flow, party, account, method, template, memos, fixed, step)

    def _template(self, account: SimulatedAccount, method: str) -> str:
        if method not in CARD_METHODS:
            return self._wordings[account.bank].template(method)
        wording = "card_refund" if method == "card_refund" else "card"
        template = self._wordings[account.bank].template(f"credit_{wording}" if account.type == "card" else wording)
        # For a purchase abroad, {state} holds the country.
        return AUSTRALIA.sub(" {state}", template) if method == "card_abroad" else template

    def _account_for(self, flow: FlowSpec, method: str) -> SimulatedAccount:
        rng, accounts = self.rng, self.business.accounts
        if len(accounts) == 1:
            return self.main
        by_type = {account.type: account for account in accounts[1:]}
        if flow.private and "household" in by_type and ("household" in flow.needs or rng.random() < 0.9):
            return by_type["household"]
        if method in CARD_METHODS and "card" in by_type and rng.random() < self._credit_card_use:
            return by_type["card"]
        if flow.category == "TAX" and "savings" in by_type and not self.business.simple and rng.random() < 0.2:
            return by_type["savings"]
        second = by_type.get("trading")
        # Sales go only to supplied accounts, so that the statements show all the revenue.
        if second and (second.supplied or flow.sign < 0) and rng.random() < self._second_account_use:
            return second
        return self.main

    def posting(self, relationship: Relationship, day: date, cents: int) -> Posting:
        """Return a row of a relationship on exactly this day, without adding it. `cents` is positive."""
        flow = relationship.flow
        return Posting(relationship, day, flow.sign * cents, relationship.describe(self.rng, day, cents), flow.category)

    def add(self, relationship: Relationship, day: date, cents: int) -> Posting:
        """Add a row, on the next business day if its method needs one. A row outside the period is left out."""
        if relationship.method not in ANY_DAY_METHODS or (
            relationship.method in TYPED_METHODS and relationship.party.kind != "person"
        ):
            day = business_day(day)
        posting = self.posting(relationship, day, cents)
        if self.period.start <= day <= self.period.end:
            self.postings.append(posting)
        return posting

    def link(self, *legs: Posting) -> None:
        """Mark rows as the legs of one transfer."""
        self.transfers += 1
        for leg in legs:
            leg.transfer_id = self.transfers
