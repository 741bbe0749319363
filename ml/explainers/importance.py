"""Which feature groups a model needs, judged three ways on rows that it did not learn from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from ml.explainers.inputs import ModelQuery
from ml.explainers.perturbation import spliced
from ml.metrics import accuracy
from ml.pnn.results import Prediction

if TYPE_CHECKING:
    from ml.pnn.classifier import Classifier

SHUFFLES, SHAPLEY_ROWS = 3, 500
# A smaller set may cost this much accuracy, and this much log loss, against the full one.
SPARE_ACCURACY, SPARE_LOSS = 0.002, 0.01
LEAST_PROBABILITY = 1e-6


class Score(NamedTuple):
    accuracy: float
    loss: float


@dataclass(frozen=True)
class AblationResult:
    """`fit` trains on the given groups. `test` has labels that it did not see, and `own` those that it did."""

    fit: Callable[[Sequence[str]], "Classifier"]
    test: pl.DataFrame
    own: pl.DataFrame
    history: pl.DataFrame

    def query(self, groups: Sequence[str]) -> ModelQuery:
        classifier = self.fit(groups)
        return ModelQuery(classifier, self.test, classifier.own_bank(self.own), self.history)


def importance(
    trial: AblationResult, groups: Sequence[str], *, seed: int = 0, progress: Callable[[float, str], None]
) -> dict[str, Any]:
    """Each group's worth, and the fewest groups that did as well as all of them when a model was trained on them."""
    scores: dict[tuple[str, ...], Score] = {}

    def retrained(kept: Sequence[str]) -> Score:
        if tuple(kept) not in scores:
            progress(len(scores) / (2 * len(groups)), f"Training on {', '.join(kept)}…")
            scores[tuple(kept)] = _score(trial.query(kept))
        return scores[tuple(kept)]

    progress(0, "Training on every group…")
    query = trial.query(groups)
    full = scores[tuple(groups)] = _score(query)
    shuffled, shapley = permuted(query, seed=seed), mean_shapley(query, seed=seed)
    without = {group: retrained(_less(groups, group)) for group in groups if len(groups) > 1}

    def is_as_good(score: Score) -> bool:
        return score.accuracy >= full.accuracy - SPARE_ACCURACY and score.loss <= full.loss + SPARE_LOSS

    # Groups can stand in for each other, so each is dropped only if a model trained without it and the others holds up.
    kept = list(groups)
    for group in sorted(without, key=lambda group: shapley[group] + full.accuracy - shuffled[group].accuracy):
        if len(kept) > 1 and is_as_good(without[group]) and is_as_good(retrained(_less(kept, group))):
            kept.remove(group)
    return {
        "rows": len(trial.test),
        "full": full._asdict(),
        "groups": [
            {
                "group": group,
                "permutation": full.accuracy - shuffled[group].accuracy,
                "ablation": full.accuracy - without[group].accuracy if without else None,
                "ablation_loss": without[group].loss - full.loss if without else None,
                "shapley": shapley[group],
            }
            for group in sorted(groups, key=lambda group: -shapley[group])
        ],
        "proposed": kept,
        "with_proposed": retrained(kept)._asdict(),
    }


def permuted(query: ModelQuery, *, seed: int) -> dict[str, Score]:
    """The score with each group shuffled among rows of the same direction, so that a sign never counts as an amount."""
    groups, random = query.classifier.groups, np.random.default_rng(seed)
    signs = query.rows["amount"].sign().to_numpy()
    in_order = np.argsort(signs, kind="stable")
    found = {}
    for place, group in enumerate(groups):
        scores = []
        for _ in range(SHUFFLES):
            donors = np.repeat(np.arange(len(signs))[:, None], len(groups), axis=1)
            donors[in_order, place] = np.lexsort((random.random(len(signs)), signs))
            scores.append(_scored(spliced(query, donors), query.rows["category"]))
        found[group] = Score(*np.mean(scores, axis=0).tolist())
    return found


def mean_shapley(query: ModelQuery, *, seed: int) -> dict[str, float]:
    """The mean size of each group's exact Shapley value."""
    some = query.about(query.rows.sample(min(SHAPLEY_ROWS, len(query.rows)), seed=seed))
    values = pl.DataFrame([explanation.groups for explanation in some.explain()])
    return values.select(pl.all().abs().mean()).row(0, named=True)


def _less(groups: Sequence[str], group: str) -> list[str]:
    return [other for other in groups if other != group]


def _score(query: ModelQuery) -> Score:
    return _scored(query.predict(), query.rows["category"])


def _scored(prediction: Prediction, truth: pl.Series) -> Score:
    is_true = truth.to_numpy()[:, None] == np.array(prediction.categories)
    given = (prediction.probabilities * is_true).sum(axis=1).clip(min=LEAST_PROBABILITY)
    return Score(accuracy(truth, prediction.category), float(-np.log(given).mean()))
