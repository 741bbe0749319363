"""Says in words which concepts moved one row's score."""

from collections.abc import Callable, Mapping
from math import exp
from typing import NamedTuple

from ml.boosting.concepts import Concepts, by_concept

MAX_REASONS = 5
# A concept that moves the odds by under a tenth is not worth reading.
MIN_LOG_ODDS = 0.1


class BoostedReason(NamedTuple):
    """`fact` is the row's value for the column that mattered most within the concept."""

    concept: str
    log_odds: float
    effect: str
    fact: str


def reasons_for(values: Mapping[str, float], concepts: Concepts, fact: Callable[[str], str]) -> list[BoostedReason]:
    """The strongest concepts in a row's SHAP `values`. `fact` words the row's value in a column."""
    strong = [share for share in by_concept(values, concepts) if abs(share.value) >= MIN_LOG_ODDS]
    return [BoostedReason(name, value, _effect(value), fact(leading)) for name, value, leading in strong[:MAX_REASONS]]


def _effect(log_odds: float) -> str:
    times = exp(abs(log_odds))
    return f"{'raises' if log_odds > 0 else 'lowers'} the odds {times:,.{1 if times < 10 else 0}f} times"
