from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Self

import polars as pl

from lending.scoring.calculation import CaseCalculation
from transactions.learning.models import Comparison, ModelVersion


class ModelTerms(NamedTuple):
    """How pages speak of one kind of model."""

    default: str
    purpose: str
    accuracy: str
    units: str
    selected: str
    deserved: str
    undeserved: str
    cutoff: str
    stress_figure: str
    caveats: tuple[str, ...]


class Measurement(NamedTuple):
    """`outcomes` are as `ml.fairness` takes them, with `customer_id` and `score`. `features` has the same rows."""

    outcomes: pl.DataFrame
    features: pl.DataFrame
    cutoffs: Sequence[float]
    accuracy: float | None


class ComparisonFinding(NamedTuple):
    verdict: str
    text: str
    comparison: Comparison | None = None


class ModelAdapter(ABC):
    """One version, measured on one population. Making one loads the model, so a damaged file is refused there."""

    terms: ClassVar[ModelTerms]

    def __init__(self, version: ModelVersion | None, *, sample: bool) -> None:
        self.version, self.sample = version, sample

    @abstractmethod
    def measure(self, among: Sequence[ModelVersion]) -> Measurement:
        """What it says of stored rows or cases, beside what turned out to be so. Where it can, it keeps to those that
        none of the versions in `among` learned from."""

    @abstractmethod
    def compare_with(self, live: Self) -> ComparisonFinding:
        """Whether it does better than `live`."""

    @abstractmethod
    def recommend(self, calculation: CaseCalculation, customer: int) -> str:
        """What would have been recommended for a past case with this model in place."""

    @abstractmethod
    def stress_answers(self, rows: pl.DataFrame) -> pl.DataFrame:
        """What it says of enriched rows in every stress scenario, as `ml.stress.results` takes it."""
