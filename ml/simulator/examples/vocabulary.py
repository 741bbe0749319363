"""The simulator's data files, as typed values."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from ml.categories import DEFAULT_CATEGORIES
from ml.enrichment.datafiles import read_data

CREDIT_CATEGORIES = frozenset(category.code for category in DEFAULT_CATEGORIES if category.direction == "in")


@dataclass(frozen=True)
class ExampleFlowSpec:
    """A kind of relationship. `data/flows.toml` explains the fields."""

    name: str
    category: str
    methods: list[str]
    examples: float
    parties: list[str] | None = None
    memos: list[str] | None = None
    every: str | int | None = None
    dollars: tuple[float, float] | None = None
    share: tuple[str, float] | None = None
    chance: float = 1.0
    count: int = 1
    only: str | None = None
    unless: str | None = None

    def suits(self, industry: "Industry") -> bool:
        return self.unless not in industry.supplies and self.only in (None, *industry.supplies)

    @property
    def sign(self) -> int:
        return 1 if self.category in CREDIT_CATEGORIES else -1


@dataclass(frozen=True)
class Industry:
    name: str
    sector: str
    names: list[str]
    supplies: list[str]
    jobs: list[str]
    streams: dict[str, float]


def simulator_data(name: str) -> dict[str, Any]:
    return read_data(name, package="ml.simulator.examples")


@cache
def flows() -> dict[str, ExampleFlowSpec]:
    return {name: ExampleFlowSpec(name, **fields) for name, fields in simulator_data("flows").items()}


@cache
def industries() -> dict[str, Industry]:
    data = simulator_data("industries")
    return {
        name: Industry(
            name, trade["sector"], trade["names"], trade["supplies"], trade["jobs"], data["selling"][trade["sells"]]
        )
        for name, trade in data["industries"].items()
    }


@cache
def banks() -> dict[str, dict[str, Any]]:
    return {name: bank for name, bank in simulator_data("banks").items() if name != "common"}


@cache
def suburbs() -> dict[str, list[str]]:
    return dict(read_data("places")["suburbs"])
