"""Counterparties, and the ways in which their names are written."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal

from ml.simulator import invented_names
from ml.simulator.business import Business
from ml.simulator.draws import digits, weighted
from ml.simulator.vocabulary import pools, simulator_data, trades


@dataclass(frozen=True, slots=True)
class Party:
    """A counterparty. The first spelling is its true name. A "named" party has a fixed name, such as a brand's."""

    spellings: Sequence[str]
    kind: Literal["person", "named", "invented"] = "named"

    @property
    def name(self) -> str:
        return self.spellings[0]


NOBODY = Party([""])


def pick(rng: Random, business: Business, entries: Sequence[str]) -> str:
    """Choose an entry. One that is "@name" is replaced by an entry of that pool, the trade's own if it has one."""
    entry = rng.choice(entries)
    while entry.startswith("@"):
        pool = trades()[business.trade].pools.get(entry[1:]) or pools()[entry[1:]]
        entry = rng.choice(pool[business.state] if isinstance(pool, dict) else pool)
    return entry


def make_party(rng: Random, business: Business, entry: str) -> Party:
    """Return a party for an entry of a flow's `parties`."""
    match entry.partition(":"):
        case ("", _, _):
            return NOBODY
        case ("person", _, _):
            return Party([f"{invented_names.given_name(rng)} {invented_names.surname(rng)}"], "person")
        case ("owner", _, _):
            return Party([rng.choice(business.owners)], "person")
        case ("spouse", _, _):
            return Party([business.spouse], "person")
        case ("relative", _, _):
            return Party([f"{invented_names.given_name(rng)} {business.owners[0].split()[-1]}"], "person")
        case ("family_trust", _, _):
            return Party([business.family_trust])
        case ("self", _, _):
            return Party([business.trading_name, business.legal_name])
        case ("brand", _, sector):
            return Party(invented_names.brand(rng, sector))
    name = invented_names.invent(rng, entry, suburbs=business.suburbs, state=business.state)
    return Party(name.split("|"), "invented" if "{stem}" in entry or "{word}" in entry else "named")


def spell(rng: Random, business: Business, party: Party, *, on_card: bool) -> str:
    """Return the party's name as one bank or payer has it on file."""
    parts = simulator_data("names")
    name = rng.choice([party.name, *party.spellings])
    draw = rng.random()
    if not name:
        return name
    if party.kind == "person":
        if business.simple and name in business.owners:
            return name
        given, surname = name.split(maxsplit=1)
        other = invented_names.given_name(rng)
        form: str = weighted(rng, parts["name_forms"])
        return form.format(given=given, surname=surname, other=other, title=rng.choice(parts["titles"]))
    if on_card:
        if party.kind == "named":
            return f"{name} {digits(rng, 4)}" if draw < 0.25 else name
        return f"{rng.choice(parts['facilitators'])}{name}" if draw < 0.2 else name
    if draw < (0.25 if party.kind == "invented" else 0.06) and name.split()[-1] not in parts["final_words"]:
        return f"{name} {rng.choice(parts['suffixes'])}"
    if draw > 0.85 and not business.simple:
        short = " ".join(parts["abbreviations"].get(word, word) for word in name.split())
        return short.replace(" ", "") if draw > 0.975 else short
    return name
