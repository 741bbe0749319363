"""Four ways of sharing one row's probability among the feature groups. Each is seeded, and all answer alike."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
import torch

from ml.explainers.inputs import ModelQuery
from ml.explainers.perturbation import spliced, swapped, with_baseline
from ml.features.groups import FEATURES

LIME_SAMPLES, LIME_RIDGE = 400, 0.1
GRADIENT_STEPS = 200


@dataclass(frozen=True)
class Attribution:
    """`baseline`, the `groups` and the `residual` add up to the `probability` of `category`."""

    category: str
    probability: float
    baseline: float
    groups: dict[str, float]

    @property
    def residual(self) -> float:
        return self.probability - self.baseline - sum(self.groups.values())


@dataclass(frozen=True)
class AttributionInputs:
    """Why does the query's one row have its probability of `category`, where the `baseline` rows have theirs?"""

    query: ModelQuery
    category: str
    baseline: pl.DataFrame
    seed: int = 0

    @property
    def groups(self) -> tuple[str, ...]:
        return self.query.classifier.groups

    @property
    def column(self) -> int:
        return self.query.classifier.own_bank(self.query.own).categories.index(self.category)

    def answer(self, *, baseline: float, values: Iterable[float]) -> Attribution:
        probability = float(self.query.predict().probabilities[0, self.column])
        groups = dict(zip(self.groups, map(float, values), strict=True))
        return Attribution(self.category, probability, float(baseline), groups)


def exact_shapley(question: AttributionInputs) -> Attribution:
    """Its baseline is the vote with no features at all, so it needs no rows."""
    base, values = question.query.games()[0].shapley()
    return question.answer(baseline=base[0, question.column], values=values[0, :, question.column])


def kernel_shap(question: AttributionInputs) -> Attribution:
    """The `shap` library treats the model as a black box. A feature's value numbers the row that it is from."""
    import shap

    together, players = with_baseline(question.query, question.baseline), len(question.groups)
    background = np.repeat(np.arange(1.0, len(question.baseline) + 1)[:, None], players, axis=1)
    column = question.column
    explainer = shap.KernelExplainer(lambda donors: spliced(together, donors).probabilities[:, column], background)
    # With a sample for every coalition, nothing is left to chance.
    values = explainer.shap_values(np.zeros(players), nsamples=2**players, l1_reg=False, silent=True)
    return question.answer(baseline=explainer.expected_value, values=values)


def lime(question: AttributionInputs) -> Attribution:
    """A straight-line fit to the answers for rows that keep some of this row's groups. Its misfit is the residual."""
    from captum._utils.models.linear_model import SkLearnRidge
    from captum.attr import Lime

    players, generator = len(question.groups), torch.Generator().manual_seed(question.seed)

    def model(kept: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(swapped(question.query, question.baseline, kept.numpy())[:, question.column])

    def draw(_: torch.Tensor, **options: object) -> torch.Tensor:
        return torch.randint(2, (1, players), generator=generator)

    line = SkLearnRidge(alpha=LIME_RIDGE)
    explainer = Lime(model, interpretable_model=line, perturb_func=draw)
    values = explainer.attribute(torch.ones(1, players), n_samples=LIME_SAMPLES, perturbations_per_eval=LIME_SAMPLES)
    return question.answer(baseline=line.bias().item(), values=values[0].tolist())


def integrated_gradients(question: AttributionInputs) -> Attribution:
    """Along the straight path from the baseline rows' mean inputs to this row's."""
    from captum.attr import IntegratedGradients

    game, *others = with_baseline(question.query, question.baseline).games()
    start = torch.cat([other.inputs for other in others]).mean(dim=0, keepdim=True)
    by_input = IntegratedGradients(game.probabilities).attribute(
        game.inputs, baselines=start, target=question.column, n_steps=GRADIENT_STEPS
    )
    by_feature = dict(zip(game.features, by_input[0].sum(dim=1).tolist(), strict=True))
    values = [sum(part for name, part in by_feature.items() if FEATURES[name] == group) for group in question.groups]
    return question.answer(baseline=game.probabilities(start)[0, question.column].item(), values=values)


METHODS: dict[str, Callable[[AttributionInputs], Attribution]] = {
    "exact": exact_shapley,
    "shap": kernel_shap,
    "lime": lime,
    "gradients": integrated_gradients,
}
