"""A simulated business, its accounts and its true figures."""

from dataclasses import dataclass, field
from enum import StrEnum

TYPICAL_MONTHLY_REVENUE = 5_000_000


class Scenario(StrEnum):
    HEALTHY = "healthy"
    STACKED = "stacked"
    STRUGGLING = "struggling"
    GAMBLER = "gambler"
    FRAUD = "fraud"


@dataclass(frozen=True)
class SimulatedAccount:
    """A bank account, whose `type` is trading, savings, card, loan or household.

    An account that is not `supplied` has no rows in the simulation, though transfers to and from it do.
    """

    bank: str
    name: str
    bsb: str
    number: str
    type: str
    supplied: bool = True


@dataclass(frozen=True)
class BusinessFigures:
    """The true totals of the supplied statements. Amounts are positive cents over the whole period."""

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
class Business:
    """An invented business. `customer` is its name in the rows, and the first account is its main one.

    `trade` is its true line of business, and `industry` is what a lender recorded, which may be vague or empty.
    `traits` decide which flows it can have. `defaulted` is the outcome of a loan of `loan_amount` made at the end.
    """

    customer: str
    legal_name: str
    trading_name: str
    abn: str
    trade: str
    industry: str
    structure: str
    owners: list[str]
    spouse: str
    family_trust: str
    state: str
    suburbs: list[str]
    accounts: list[SimulatedAccount]
    traits: frozenset[str]
    monthly_revenue: int
    scenario: Scenario
    simple: bool
    description_width: int | None
    figures: BusinessFigures = field(default_factory=BusinessFigures)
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
        return list(dict.fromkeys([self.legal_name, self.trading_name, *self.owners]))

    @property
    def related_names(self) -> list[str]:
        """The spouse and the family trust, where there is one and it is not among `own_names`."""
        return [name for name in (self.spouse, self.family_trust) if name and name not in self.own_names]

    @property
    def size(self) -> float:
        """Its revenue as a multiple of the revenue for which the data files give amounts."""
        return self.monthly_revenue / TYPICAL_MONTHLY_REVENUE

    def accounts_of_type(self, *types: str) -> list[SimulatedAccount]:
        return [account for account in self.accounts if account.type in types]
