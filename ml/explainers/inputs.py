"""Rows, together with everything else that the model's answer for them depends on."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import polars as pl

from ml.behaviour.facts import with_behaviour
from ml.pnn.results import Explanation, Prediction

if TYPE_CHECKING:
    from ml.pnn.classifier import Classifier, Own
    from ml.pnn.shapley import VoteGame


@dataclass(frozen=True)
class ModelQuery:
    """Enriched `rows`, their customers' `own` labels, and those customers' `history`."""

    classifier: "Classifier"
    rows: pl.DataFrame
    own: "Own" = None
    history: pl.DataFrame | None = None

    def __post_init__(self) -> None:
        """Behaviour is found once, so that a row keeps it when it is changed or pieced together with others."""
        if "behaviour" not in self.rows.columns:
            history = self.rows.clear() if self.history is None else self.history
            object.__setattr__(self, "rows", with_behaviour(self.rows, history))

    def about(self, rows: pl.DataFrame) -> Self:
        return replace(self, rows=rows)

    def predict(self) -> Prediction:
        return self.classifier.predict(self.rows, own=self.own, history=self.history)

    def explain(self) -> list[Explanation]:
        return self.classifier.explain(self.rows, own=self.own, history=self.history)

    def games(self) -> list["VoteGame"]:
        return self.classifier.games(self.rows, own=self.own, history=self.history)
