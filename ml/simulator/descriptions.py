"""Filling in a bank's template to make a row's description. `data/methods.toml` lists the fields."""

from dataclasses import dataclass
from datetime import date, timedelta
from random import Random
from string import ascii_uppercase

from ml.simulator import invented_names
from ml.simulator.business import Business, SimulatedAccount
from ml.simulator.draws import digits, letters
from ml.simulator.parties import Party
from ml.simulator.vocabulary import FlowSpec, simulator_data, trades

MONTHS = ("Jan", "Feb", "March", "April", "May", "June", "July", "Aug", "Sept", "Oct", "Nov", "Dec")
CODE_CHARACTERS = ascii_uppercase + "0123456789" * 2
FIXED_NUMBER_LENGTHS = {"account": 9, "crn": 10, "user": 6, "biller": 5, "last4": 4, "id": 7, "bsb": 6, "unit": 1}
US_DOLLAR = 0.65


@dataclass(slots=True)
class Relationship:
    """The business's dealings with one party, which keep their account, wording and reference numbers.

    `fixed` holds the template's fields that stay the same from row to row.
    """

    business: Business
    flow: FlowSpec
    party: Party
    account: SimulatedAccount
    method: str
    template: str
    memos: list[str]
    fixed: dict[str, str]
    price_step: int

    def describe(self, rng: Random, day: date, cents: int) -> str:
        text = self.template.format_map(_Fields(self, rng, day, cents)).replace("  ", " ").strip(" -/|,:")
        # A template that is only a memo gives nothing when the memo is blank.
        return text or "TRANSFER"


@dataclass(slots=True)
class _Fields:
    """The values of a template's fields for one row, drawn when they are asked for."""

    relationship: Relationship
    rng: Random
    day: date
    cents: int

    def __getitem__(self, name: str) -> str:
        fixed = self.relationship.fixed
        if name in fixed:
            return fixed[name]
        if name.isupper():
            return self[name.lower()].upper()
        if name[1:].isdigit():
            return digits(self.rng, int(name[1:]))
        if name == "memo":
            return self.rng.choice(self.relationship.memos).format_map(self)
        return self._of_the_day(name) or self._of_the_row(name) or fixed.setdefault(name, self._of_the_party(name))

    def _of_the_day(self, name: str) -> str | None:
        day = self.day
        match name:
            case "day":
                return f"{day.day:02}/{day.month:02}"
            case "date":
                return f"{day.day:02}/{day.month:02}/{day.year}"
            case "daymon":
                return f"{day.day:02}{MONTHS[day.month - 1][:3].upper()}"
            case "ymd":
                return f"{day.year}{day.month:02}{day.day:02}"
            case "month":
                return MONTHS[day.month - 1]
            case "last_month":
                return MONTHS[day.month - 2]
            case "year":
                return str(day.year)
            case "quarter":
                return f"Q{((day - timedelta(days=75)).month + 5) % 12 // 3 + 1}"
            case "term":
                return str((day.month + 2) // 3)
            case "week":
                return str(day.isocalendar().week)
        return None

    def _of_the_row(self, name: str) -> str | None:
        rng, business = self.rng, self.relationship.business
        match name:
            case "time":
                return f"{rng.randrange(6, 22):02}:{rng.randrange(60):02}"
            case "ref":
                return f"{rng.choice(ascii_uppercase)}{digits(rng, 10)}"
            case "code":
                return "".join(rng.choices(CODE_CHARACTERS, k=rng.randint(7, 12)))
            case "inv":
                return str(self._invoice_number())
            case "job":
                return rng.choice(trades()[business.trade].jobs)
            case "goods":
                return rng.choice(trades()[business.trade].goods)
            case "client":
                return invented_names.surname(rng)
            case "site":
                return self._of_the_party("street")
            case "rego":
                return f"{letters(rng)}{digits(rng, 3)}"
            case "usd":
                return f"{self.cents * US_DOLLAR / 100:.2f}"
        return None

    def _invoice_number(self) -> int:
        """Return a number that rises with the date, in the business's own series or in a supplier's."""
        series = int(self.relationship.business.abn[-4:] if self.relationship.flow.sign > 0 else self["id"][-5:])
        return series + (self.day.toordinal() % 3000 + self.rng.randrange(12)) * (1 + series % 3)

    def _of_the_party(self, name: str) -> str:
        rng, business, party = self.rng, self.relationship.business, self.relationship.party
        parts = simulator_data("names")
        match name:
            case "suburb":
                return rng.choice(business.suburbs)
            case "surname":
                return party.name.split()[-1] if party.kind == "person" else invented_names.surname(rng)
            case "given":
                return party.name.split()[0] if party.kind == "person" else invented_names.given_name(rng)
            case "child":
                return invented_names.given_name(rng)
            case "street":
                return f"{rng.randrange(1, 99)} {invented_names.surname(rng)} {rng.choice(parts['streets'])}"
            case "letters":
                return letters(rng)
            case "initials":
                return "".join(word[0] for word in party.name.upper().split())
            case "atm" | "pocket":
                return str(rng.choice(parts[f"{name}s"]))
            case _ if name in FIXED_NUMBER_LENGTHS:
                return digits(rng, FIXED_NUMBER_LENGTHS[name])
        return {
            "own": business.trading_name,
            "family": business.owners[0].split()[-1],
            "state": business.state,
            "card": self.relationship.account.number[-4:] if "card" in business.traits else business.abn[2:6],
            "bank": self.relationship.account.bank,
            "product": "Savings",
            "party": party.name,
        }[name]
