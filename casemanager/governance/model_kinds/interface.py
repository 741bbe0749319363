"""The interface through which governance measures, compares and stress-tests a model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Self

import polars as pl

from lending.scoring.calculation import CaseCalculation
from transactions.learning.models import Comparison, ModelVersion


class ModelTerms(NamedTuple):
    """The wording that pages use for one kind of model."""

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
    """Wraps one model version, for either the sample or the real customers.

    The constructor loads the model, so it raises `InputError` for a damaged file.
    """

    terms: ClassVar[ModelTerms]

    def __init__(self, version: ModelVersion | None, *, sample: bool) -> None:
        self.version, self.sample = version, sample

    @abstractmethod
    def measure(self, among: Sequence[ModelVersion]) -> Measurement:
        """Return the model's predictions on stored rows or cases, with the true outcomes.

        Where possible, it uses only data that none of the versions in `among` was trained on.
        """

    def complexity(self) -> int | None:
        """How many parts a person would have to read to know the whole model, or None if it is not made to be read."""
        return None

    @abstractmethod
    def compare_with(self, live: Self) -> ComparisonFinding:
        """Whether it does better than `live`."""

    @abstractmethod
    def recommend(self, calculation: CaseCalculation, customer: int) -> str:
        """What would have been recommended for a past case with this model in place."""

    @abstractmethod
    def stress_answers(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Predict on enriched rows from every stress scenario, in the format of `ml.stress.results`."""
