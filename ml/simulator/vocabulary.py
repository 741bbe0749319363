"""The simulator's data files, as typed values. `docs/reference/simulator.md` explains their fields."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from ml.categories import DEFAULT_CATEGORIES
from ml.enrichment.datafiles import read_data

PACKAGE = "ml.simulator"
CREDIT_CATEGORIES = frozenset(category.code for category in DEFAULT_CATEGORIES if category.direction == "in")

Range = tuple[float, float]
Shares = dict[str, float]


@dataclass(frozen=True)
class FlowSpec:
    """A kind of payment, such as rent or Medicare benefits: who is paid or pays, how, how often and how much."""

    name: str
    category: str
    methods: Sequence[str]
    parties: Sequence[str] = ("",)
    memos: Sequence[str] = ("",)
    every: Sequence[str | float] = ()
    months: Sequence[int] = ()
    dollars: Range | None = None
    dollars_a_year: Range | None = None
    spread: float = 0.5
    rounding: str = "cents"
    count: tuple[int, int] = (1, 1)
    stays: int = 0
    together: bool = False
    chance: float = 0.0
    needs: Sequence[str] = ()
    private: bool = False
    hard: bool = False

    @property
    def sign(self) -> int:
        return 1 if self.category in CREDIT_CATEGORIES else -1


@dataclass(frozen=True)
class LoanSpec:
    """A kind of loan. `advance` is None where the lender pays a dealer or an insurer, and not the borrower."""

    name: str
    repayment: FlowSpec
    advance: FlowSpec | None
    months_of_revenue: Range
    term_months: Sequence[int]
    rate: Range
    chance: float = 0.0
    short_term: float = 0.0
    top_up_chance: float = 0.0
    payout_chance: float = 0.0
    interest_only: bool = False
    share_of_takings: Range | None = None
    spent_on: Sequence[str] = ()


@dataclass(frozen=True)
class Trade:
    """A line of business. `income` and `costs` are percentages of revenue, by flow or blend."""

    name: str
    sector: str
    names: list[str]
    described_as: list[str]
    revenue: Range
    invoice: Range
    income: Shares
    costs: Shares
    jobs: list[str]
    goods: list[str]
    season: str = "flat"
    traits: Sequence[str] = ()
    pools: dict[str, list[str]] = field(default_factory=dict)


def simulator_data(name: str) -> dict[str, Any]:
    return read_data(name, package=PACKAGE)


def _folder(name: str) -> dict[str, Any]:
    """Return the merged tables of every file in a data folder."""
    stems = sorted(file.name.removesuffix(".toml") for file in files(PACKAGE).joinpath("data", name).iterdir())
    return {key: table for stem in stems for key, table in simulator_data(f"{name}/{stem}").items()}


@cache
def flows() -> dict[str, FlowSpec]:
    return {name: FlowSpec(name, **fields) for name, fields in _folder("flows").items()}


@cache
def loans() -> dict[str, LoanSpec]:
    return {name: _loan(name, **fields) for name, fields in simulator_data("loans").items()}


def _loan(name: str, *, repayment: dict[str, Any], advance: dict[str, Any] | None = None, **terms: Any) -> LoanSpec:
    advancing = FlowSpec(f"{name}_advance", "FUNDING", **advance) if advance else None
    return LoanSpec(name, FlowSpec(f"{name}_repayment", "LOAN_REPAYMENT", **repayment), advancing, **terms)


@cache
def trades() -> dict[str, Trade]:
    return {name: Trade(name, **fields) for name, fields in _folder("trades").items()}


@cache
def banks() -> dict[str, dict[str, Any]]:
    return _folder("banks")


@cache
def pools() -> dict[str, list[str] | dict[str, list[str]]]:
    """Return the lists that data files refer to as "@name". Some have a list for each state."""
    return _folder("pools")
