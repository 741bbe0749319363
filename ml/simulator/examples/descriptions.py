"""Writing a row's description as its bank would."""

from dataclasses import dataclass, field
from datetime import date
from random import Random
from string import ascii_uppercase

from ml.simulator.examples import invented_names
from ml.simulator.examples.business import ExampleAccount, ExampleBusiness
from ml.simulator.examples.other_banks import OtherBank
from ml.simulator.examples.vocabulary import ExampleFlowSpec, banks, industries, simulator_data

# Banks change their wording over the years, and aggregators rewrite it.
COMMON_WORDING_CHANCE = 0.15
MONTHS = ("Jan", "Feb", "March", "April", "May", "June", "July", "Aug", "Sept", "Oct", "Nov", "Dec")


@dataclass
class ExampleRelationship:
    """The business's dealings with one party, which keep their wording and their customer numbers."""

    business: ExampleBusiness
    flow: ExampleFlowSpec
    party: str
    template: str
    memos: list[str]
    fixed: dict[str, str] = field(default_factory=dict)

    def describe(self, rng: Random, day: date) -> str:
        return self.template.format_map(_ExampleFields(self, rng, day)).replace("  ", " ").strip(" -")


def relate(
    rng: Random,
    business: ExampleBusiness,
    flow: ExampleFlowSpec,
    *,
    party: str | None = None,
    other_account: ExampleAccount | None = None,
    common_chance: float = COMMON_WORDING_CHANCE,
    other_bank: OtherBank | None = None,
) -> ExampleRelationship:
    """Start a relationship of this flow, with a new party unless one is given."""
    method = rng.choice(flow.methods)
    source = rng.choice(flow.parties or ["none"])
    party = _party(rng, business, source) if party is None else party
    fixed = {"name": _as_written(rng, party, source=source, method=method)}
    if method == "card_abroad":
        method = "card"
        fixed["suburb"], _, fixed["state"] = rng.choice(simulator_data("parties")["cities_abroad"]).rpartition(" ")
    if other_account:
        fixed |= {"account": other_account.number, "last4": other_account.number[-4:], "product": other_account.name}
    common = simulator_data("banks")["common"][method]
    templates = common if rng.random() < common_chance else banks()[business.bank].get(method, common)
    memos = simulator_data("parties")["memos"][rng.choice(flow.memos or ["none"])]
    template = other_bank.template(rng, method) if other_bank else rng.choice(templates)
    return ExampleRelationship(business, flow, party, template, rng.choices(memos, k=2), fixed)


def _party(rng: Random, business: ExampleBusiness, source: str) -> str:
    origin, _, sector = source.partition(":")
    if sector.endswith(".supplies"):
        sector = f"supplier.{rng.choice(industries()[business.industry].supplies)}"
    match origin:
        case "none":
            return ""
        case "self":
            return rng.choice((business.legal_name, business.trading_name))
        case "owner":
            return rng.choice(business.owners)
        case "brand":
            return invented_names.brand(rng, sector)
        case "trade":
            sector = sector if invented_names.sector_items("trades", sector) else "supplier.goods"
            pattern = f"{{stem}} {{{sector}}}" + (" {business.general}" if rng.random() < 0.15 else "")
        case _:
            pattern = rng.choice(simulator_data("parties")["pools"][origin])
    return invented_names.invent(rng, pattern, suburbs=business.suburbs)


def _as_written(rng: Random, party: str, *, source: str, method: str) -> str:
    """Add what merchants and account holders put around their names."""
    parts = simulator_data("parties")
    draw = rng.random()
    if method.startswith("card"):
        if source.startswith("brand"):
            return f"{party} {invented_names.digits(rng, 4)}" if draw < 0.3 else party
        return f"{rng.choice(parts['facilitators'])}{party}" if draw < 0.2 and source != "app" else party
    is_company = source not in ("none", "self", "owner", "person", "council") and "tax_office" not in source
    return f"{party} {rng.choice(parts['suffixes'])}" if is_company and draw < 0.25 else party


class _ExampleFields:
    """The values of a template's fields, drawn when they are asked for."""

    def __init__(self, relationship: ExampleRelationship, rng: Random, day: date) -> None:
        self.relationship, self.rng, self.day = relationship, rng, day

    def __getitem__(self, name: str) -> str:
        if name.isupper():
            return self[name.lower()].upper()
        if name[1:].isdigit():
            return invented_names.digits(self.rng, int(name[1:]))
        fixed = self.relationship.fixed
        if name in fixed:
            return fixed[name]
        if (value := self._fresh(name)) is not None:
            return value
        return fixed.setdefault(name, self._lasting(name))

    def _fresh(self, name: str) -> str | None:
        rng, day = self.rng, self.day
        match name:
            case "memo":
                return rng.choice(self.relationship.memos).format_map(self)
            case "day":
                return f"{day.day:02}/{day.month:02}"
            case "date":
                return f"{day.day:02}/{day.month:02}/{day.year}"
            case "daymon":
                return f"{day.day:02}{MONTHS[day.month - 1][:3].upper()}"
            case "month":
                return MONTHS[day.month - 1]
            case "time":
                return f"{rng.randrange(6, 22):02}:{rng.randrange(60):02}"
            case "ref":
                return f"{invented_names.letters(rng)[0]}{invented_names.digits(rng, 10)}"
            case "code":
                return "".join(rng.choices(ascii_uppercase + "0123456789" * 2, k=rng.randint(7, 12)))
            case "job":
                return rng.choice(industries()[self.relationship.business.industry].jobs)
        return None

    def _lasting(self, name: str) -> str:
        rng, business = self.rng, self.relationship.business
        match name:
            case "suburb":
                return rng.choice(business.suburbs)
            case "surname":
                return invented_names.surname(rng)
            case "street":
                number, name = rng.randrange(1, 99), invented_names.surname(rng)
                return f"{number} {name} {rng.choice(simulator_data('parties')['streets'])}"
            case "letters":
                return invented_names.letters(rng)
            case "atm" | "pocket":
                return str(rng.choice(simulator_data("parties")[f"{name}s"]))
            case "product":
                return str(rng.choice(banks()[business.bank]["products"]))
            case "account" | "crn" | "user" | "biller" | "last4":
                return invented_names.digits(rng, {"account": 9, "crn": 10, "user": 6, "biller": 5, "last4": 4}[name])
        return {"own": business.trading_name, "state": business.state, "card": business.card, "blank": ""}[name]
