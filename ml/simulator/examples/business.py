"""An invented business: who it is, where it banks, and what it is going through."""

from dataclasses import dataclass, field
from enum import StrEnum
from random import Random

from ml.enrichment.references import ABN_WEIGHTS
from ml.simulator.examples import invented_names
from ml.simulator.examples.vocabulary import banks, industries, suburbs

NEARBY_SUBURBS = 12
TYPICAL_REVENUE = 5_000_000


class ExampleScenario(StrEnum):
    HEALTHY = "healthy"
    STACKED = "stacked"
    STRUGGLING = "struggling"
    GAMBLER = "gambler"
    FRAUD = "fraud"


@dataclass(frozen=True)
class ExampleAccount:
    """A bank account. The statements of one that is not `supplied` are missing from the simulation's rows."""

    bank: str
    name: str
    bsb: str
    number: str
    supplied: bool = True


@dataclass(frozen=True)
class ExampleBusinessFigures:
    """What is true of the supplied statements. Amounts are positive cents over the whole period."""

    transactions: int = 0
    gross_credits: int = 0
    true_revenue: int = 0
    funding: int = 0
    operating_expenses: int = 0
    own_transfer_pairs: int = 0
    missing_accounts: int = 0
    dishonours: int = 0
    active_lenders: int = 0
    yearly_debt_cost: int = 0
    gambling: int = 0
    negative_days: int = 0


@dataclass
class ExampleBusiness:
    """`customer` is its name in the rows. `defaulted` is the outcome of a loan of `loan_amount` made at the end."""

    customer: str
    legal_name: str
    trading_name: str
    abn: str
    industry: str
    owners: list[str]
    state: str
    suburbs: list[str]
    accounts: list[ExampleAccount]
    card: str
    monthly_revenue: int
    scenario: ExampleScenario
    figures: ExampleBusinessFigures = field(default_factory=ExampleBusinessFigures)
    loan_amount: int = 0
    defaulted: bool = False

    @property
    def bank(self) -> str:
        return self.accounts[0].bank

    @property
    def suburb(self) -> str:
        return self.suburbs[0]

    @property
    def own_names(self) -> list[str]:
        return [self.legal_name, self.trading_name, *self.owners]

    @property
    def size(self) -> float:
        """Its revenue as a multiple of that for which `data/flows.toml` gives amounts."""
        return self.monthly_revenue / TYPICAL_REVENUE


def invent_business(
    rng: Random, *, scenario: ExampleScenario, industry: str | None = None, bank: str | None = None
) -> ExampleBusiness:
    trade = industries()[industry or rng.choice(list(industries()))]
    bank = bank or rng.choices(list(banks()), [details["share"] for details in banks().values()])[0]
    state = rng.choices(list(suburbs()), [len(names) for names in suburbs().values()])[0]
    nearby = rng.choices(suburbs()[state], k=NEARBY_SUBURBS)
    family = invented_names.surname(rng)
    name = f"{invented_names.stem(rng, suburbs=nearby[:1])} {rng.choice(trade.names)}"
    return ExampleBusiness(
        customer=name,
        legal_name=f"{name} Pty Ltd" if rng.random() < 0.7 else f"{invented_names.made_up_word(rng)} Pty Ltd",
        trading_name=name,
        abn=_invent_abn(rng),
        industry=trade.name,
        owners=[f"{invented_names.given_name(rng)} {family}" for _ in range(rng.choice((1, 1, 2)))],
        state=state,
        suburbs=nearby,
        accounts=_open_accounts(rng, bank=bank),
        card=invented_names.digits(rng, 4),
        monthly_revenue=round(TYPICAL_REVENUE * min(max(rng.lognormvariate(0, 0.5), 0.35), 5)),
        scenario=scenario,
    )


def _open_accounts(rng: Random, *, bank: str) -> list[ExampleAccount]:
    """Return the trading account, then a savings account and perhaps another whose statements are withheld."""
    everyday, savings = banks()[bank]["products"]
    bsb = f"{banks()[bank]['bsb']}-{invented_names.digits(rng, 3)}"
    wanted = [(everyday, True), (savings, True), (savings, False)][: rng.choice((1, 2, 2, 2, 3))]
    endings = rng.sample(range(1000, 10000), len(wanted))
    return [
        ExampleAccount(bank, name, bsb, f"{invented_names.digits(rng, 4)}{ending}", supplied)
        for (name, supplied), ending in zip(wanted, endings, strict=True)
    ]


def _invent_abn(rng: Random) -> str:
    body = invented_names.digits(rng, 9)
    total = sum(int(digit) * weight for digit, weight in zip(body, ABN_WEIGHTS[2:], strict=True))
    return f"{11 + (-total - 1) % 89}{body}"
