"""Transfers between a business's own accounts, and how each leg is worded."""

from dataclasses import dataclass
from datetime import date, timedelta

from ml.simulator.business import SimulatedAccount
from ml.simulator.descriptions import Relationship
from ml.simulator.draws import weighted
from ml.simulator.journal import Journal, Posting
from ml.simulator.parties import pick
from ml.simulator.schedule import business_day
from ml.simulator.vocabulary import simulator_data


@dataclass(frozen=True)
class Route:
    """The way that money always goes from one account to another. `delays` are the days that it may take."""

    sending: Relationship
    receiving: Relationship
    delays: list[int]


class TransferRoutes:
    """Makes both legs of transfers, keeping to one route for each pair of accounts."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self._routes: dict[tuple[str, str], Route] = {}

    def legs(
        self, day: date, source: SimulatedAccount, target: SimulatedAccount, cents: int
    ) -> tuple[Posting, Posting]:
        journal, rng = self.journal, self.journal.rng
        if (source.number, target.number) not in self._routes:
            self._routes[source.number, target.number] = self._choose_route(source, target)
        route = self._routes[source.number, target.number]
        # Both statements show the memo that the sender typed.
        route.sending.fixed["memo"] = route.receiving.fixed["memo"] = rng.choice(route.sending.memos)
        delay = rng.choice(route.delays)
        arrives = business_day(day + timedelta(days=delay)) if delay else day
        legs = journal.posting(route.sending, day, cents), journal.posting(route.receiving, arrives, cents)
        journal.link(*legs)
        return legs

    def _choose_route(self, source: SimulatedAccount, target: SimulatedAccount) -> Route:
        journal, rng = self.journal, self.journal.rng
        kind = "card" if target.type == "card" else "household" if "household" in (source.type, target.type) else "own"
        options = simulator_data("habits")["routes"][f"{kind}_{'within' if source.bank == target.bank else 'between'}"]
        weights = {number: option["weight"] for number, option in enumerate(options)}
        option = options[0 if journal.business.simple else weighted(rng, weights)]
        flow = {"card": "card_payment", "household": "household_transfer", "own": "own_transfer"}[kind]
        sending, receiving = (
            journal.relate(
                f"{flow}_{side}",
                party=journal.draw_party([self._holder(other) if option.get("named") else ""]),
                account=account,
                method=option[side],
                other=other,
            )
            for side, account, other in (("out", source, target), ("in", target, source))
        )
        memos = "@plain_transfer_memos" if journal.business.simple else f"@memos_to_{target.type}"
        sending.memos = [pick(rng, journal.business, [memos]) for _ in range(rng.randint(1, 4))]
        return Route(sending, receiving, option.get("delays", [0]))

    @staticmethod
    def _holder(account: SimulatedAccount) -> str:
        return "owner" if account.type == "household" else "self"
