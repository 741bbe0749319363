"""The vote as a cooperative game between the features, which makes Shapley values exact.

A feature that is left out adds nothing to the scores or to the distances, and the patterns that it found do not vote.
With every feature out, only the prior of the row's direction is left.
"""

from dataclasses import dataclass, replace
from functools import cache
from math import comb
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from ml.features.encoding import PRIOR
from ml.features.groups import FEATURES
from ml.features.hashing import Indices, spread
from ml.pnn.fitted_model import ModelConfig
from ml.pnn.kernel import LARGEST_CLOSENESS, VOTER_TERMS, VOTES, Widths, safe_log, winning_logit
from ml.pnn.kernel_inputs import KernelInputs, Voters

# The feature that each distance measures. The other terms of closeness are a pattern's own weight.
MEASURES = {
    "wording": "words",
    "other_wording": "words",
    "other_counterparty": "counterparty",
    "other_dealings": "profile",
    "other_mix": "profile",
    "other_industry": "industry",
}


@dataclass(frozen=True)
class VoteGame:
    """The game of one or more rows, in double precision on the CPU. The last axis of every value is `categories`."""

    categories: tuple[str, ...]
    groups: tuple[str, ...]
    features: tuple[str, ...]
    prior: torch.Tensor  # rows x categories
    background: torch.Tensor  # rows x categories
    scores: torch.Tensor  # rows x features x categories
    row: torch.Tensor  # This and the rest have an entry per voter.
    category: torch.Tensor
    finder: torch.Tensor
    weight: torch.Tensor
    distances: torch.Tensor  # voters x features
    own: NDArray[np.bool_]
    pattern: Indices
    same_counterparty: NDArray[np.bool_]

    @classmethod
    def of(cls, batch: KernelInputs, rows: Indices, widths: Widths, config: ModelConfig) -> Self:
        features = tuple(name for name, group in FEATURES.items() if group in {*config.groups, "description"})
        subject = batch.inputs.subject[rows]
        parts = (batch.table[batch.units[rows]] * widths.of_scores(batch)[subject, :, None]).double().cpu()
        scores = torch.zeros(len(rows), len(features), parts.shape[2], dtype=torch.float64)
        for place, term in enumerate(batch.terms):
            if term != PRIOR:
                scores[:, features.index("profile" if term == "mix" else term)] += parts[:, place]

        own, shared = (_voters(batch, voters, subject, widths, features) for voters in (batch.own, batch.shared))
        voters = {name: np.concatenate([own[name], shared[name]]) for name in own}
        carriers = torch.from_numpy(np.flatnonzero(voters.pop("carries")))
        game = cls(
            categories=batch.own.index.categories,
            groups=config.groups,
            features=features,
            prior=parts[:, batch.terms.index(PRIOR)],
            background=torch.from_numpy(batch.background[subject]).double(),
            scores=scores,
            **{name: torch.from_numpy(voters[name]) for name in ("row", "category", "finder", "weight", "distances")},
            own=voters["own"],
            pattern=voters["pattern"],
            same_counterparty=voters["same_counterparty"],
        )
        return game._carrying(carriers, widths)

    def value(self, coalitions: ArrayLike) -> NDArray[np.float64]:
        """Probabilities (rows x coalitions x categories) with only the groups that each row of 0s and 1s marks."""
        present = np.asarray(coalitions, dtype=np.float64).reshape(-1, len(self.groups))
        members = np.array([[FEATURES[feature] == group for feature in self.features] for group in self.groups])
        gates = present @ members + ~members.any(axis=0)
        return self.gated(torch.from_numpy(gates)).numpy()

    def gated(self, gates: torch.Tensor) -> torch.Tensor:
        """Probabilities (rows x settings x categories) for each row of `gates`, which turns every feature from 0 to 1.

        It is differentiable in the gates.
        """
        return self.logits(gates).softmax(2)

    def logits(self, gates: torch.Tensor) -> torch.Tensor:
        gates = gates.double()
        votes = self.background[:, :, None] + self._by_category(self._votes(gates))
        return self.prior[:, None] + gates @ self.scores + safe_log(votes).transpose(1, 2)

    def shapley(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The empty coalition's value (rows x categories), and the Shapley values (rows x groups x categories)."""
        coalitions, shares = coalitions_of(len(self.groups))
        values = self.value(coalitions)
        return values[:, 0], shares @ values

    @property
    def inputs(self) -> torch.Tensor:
        """What each feature adds to each category's logit (rows x features x categories), patterns' votes included."""
        votes = self._by_category(self._votes(self._all) * torch.nn.functional.one_hot(self.finder, len(self.features)))
        total = votes.sum(2, keepdim=True)
        lift = torch.where(total > 0, (self.background[:, :, None] + total).log() / total, 0)
        return self.scores + (votes * lift).transpose(1, 2)

    def probabilities(self, inputs: torch.Tensor) -> torch.Tensor:
        """The model as a differentiable function of its `inputs`. A game of one row takes any number of them."""
        possible = self.logits(self._all)[:, 0].isfinite()
        return (self.prior + inputs.sum(1)).masked_fill(~possible, -torch.inf).softmax(1)

    def shares(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The share of the vote that each voter has, and that each background pattern has (rows x categories)."""
        scale = (self.prior + self.scores.sum(1) - self.logits(self._all)[:, 0].logsumexp(1, keepdim=True)).exp()
        voters = self._votes(self._all)[:, 0] * scale[self.row, self.category]
        return voters.numpy(), torch.where(self.background > 0, scale, 0).numpy()

    @property
    def _all(self) -> torch.Tensor:
        return torch.ones(1, len(self.features), dtype=torch.float64)

    def _votes(self, gates: torch.Tensor) -> torch.Tensor:
        return torch.addmm(self.weight[:, None], self.distances, gates.T, alpha=-1).exp() * gates.T[self.finder]

    def _by_category(self, values: torch.Tensor) -> torch.Tensor:
        rows, categories = self.prior.shape
        totals = values.new_zeros(rows * categories, values.shape[1])
        return totals.index_add(0, self.row * categories + self.category, values).view(rows, categories, -1)

    def _carrying(self, carriers: torch.Tensor, widths: Widths) -> Self:
        """Give the own patterns that settle a row the extra weight that they need to prevail."""
        row, category = self.row[carriers], self.category[carriers]
        total, votes = self.logits(self._all)[row, 0], self._votes(self._all)
        before = total.gather(1, category[:, None]).squeeze(1)
        rise = winning_logit(widths.tensor(total), widths.tensor(category), widths).cpu() - before
        all_votes = (self.background + self._by_category(votes)[:, :, 0])[row, category]
        carriers_votes = votes.new_zeros(len(self.prior)).index_add(0, row, votes[carriers, 0])[row]
        return replace(
            self, weight=self.weight.index_add(0, carriers, (rise.expm1() * all_votes / carriers_votes).log1p())
        )


def _voters(
    batch: KernelInputs, voters: Voters, subject: Indices, widths: Widths, features: tuple[str, ...]
) -> dict[str, NDArray[Any]]:
    starts = np.searchsorted(voters.subject, subject)
    row, voter = spread(starts, np.searchsorted(voters.subject, subject, side="right") - starts)
    link, own = voters.link[voter], voters is batch.own
    pattern, same = voters.links.pattern[link], voters.links.same_counterparty[link]
    terms = np.hstack([voters.links.terms[link], voters.customer_terms[:, voter].T])
    terms = terms * widths.of_voters(batch, voters).double().cpu().numpy()
    measured = np.array([[MEASURES.get(term) == name for name in features] for term in VOTER_TERMS[: terms.shape[1]]])
    distances = -terms @ measured
    own_labels, same_counterparty, similar = (features.index(name if name in features else VOTES[-1]) for name in VOTES)
    return {
        "row": row,
        "category": voters.index.patterns.category[pattern],
        "finder": np.full(len(row), own_labels) if own else np.where(same, same_counterparty, similar),
        "weight": terms.sum(axis=1).clip(max=LARGEST_CLOSENESS) + distances.sum(axis=1),
        "distances": distances,
        "own": np.full(len(row), own),
        "pattern": pattern,
        "same_counterparty": same,
        "carries": same & voters.index.settles[pattern] & own,
    }


@cache
def coalitions_of(players: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Every coalition, empty one first, and the weight of its value in each player's Shapley value."""
    coalitions = np.arange(2**players)[:, None] >> np.arange(players) & 1
    others = coalitions.sum(axis=1, keepdims=True) - coalitions
    orders = np.array([1 / (players * comb(players - 1, size)) for size in range(players)])
    return coalitions, (orders[others] * (2 * coalitions - 1)).T
