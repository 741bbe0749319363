"""The kernel, and the vote that it gives.

A pattern of category c weighs exp(score[c] + closeness). The score is the linear model's, which equals a Gaussian
kernel between the row's scores and the category's one-hot target. Closeness is a bias less a weighted sum of
distances, and is zero for the one background pattern of each category.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import torch

from ml.features.encoding import PRIOR
from ml.features.groups import FEATURES
from ml.pnn.kernel_inputs import CONTEXT, CUSTOMER_DISTANCES, KernelInputs, Voters
from ml.pnn.pattern_index import DISTANCES, TRAITS

VOTES = ("own_labels", "same_counterparty", "similar_wording")
SCORE_TERMS = (PRIOR, "mix", *(name for name in FEATURES if name not in VOTES))
# These terms are log-odds already, so they do not share the sharpness that turns the learned scores into log-odds.
LIFTS = ("mix", "habits")
USUAL_TERM_WEIGHTS = {"words": 1.4, "mix": 0.3, "habits": 0.3}
LARGEST_CLOSENESS = 30.0
# A settled category beats the next by at least this much in log-odds, whatever the fitted margin.
LEAST_MARGIN = 0.05


@dataclass(frozen=True)
class Widths:
    """The few numbers fitted on held-out rows. Those that must be positive are held as logs.

    The first axis of `sharpness`, `term_sharpness` and `shared` is 0 for new customers and 1 for known ones.
    """

    sharpness: torch.Tensor  # Of all the scores, by context.
    term_sharpness: torch.Tensor  # Of each of `SCORE_TERMS` beyond that, by context.
    own: torch.Tensor  # `DISTANCES`, then `TRAITS`.
    shared: torch.Tensor  # The same, then `CUSTOMER_DISTANCES`.
    margin: torch.Tensor

    @classmethod
    def usual(cls, device: torch.device, *, new_customer_weights: Mapping[str, float] | None = None) -> Self:
        """Widths that suit most data. A fit starts here, and is pulled back here where it has few rows."""
        sharpness = torch.zeros(2, len(CONTEXT))
        sharpness[:, 0] = torch.tensor(1.6).log()
        term_sharpness = torch.zeros(2, len(SCORE_TERMS), len(CONTEXT))
        for known, weights in enumerate([{**USUAL_TERM_WEIGHTS, **(new_customer_weights or {})}, USUAL_TERM_WEIGHTS]):
            for name, weight in weights.items():
                term_sharpness[known, SCORE_TERMS.index(name), 0] = torch.tensor(weight).log()
        own = torch.cat([torch.tensor([3, 0.3, 0.5, 1]).log(), torch.tensor([2.0, 0.4, -0.2, -0.5, -0.2, -0.25, 0, 0])])
        shared = torch.cat(
            [
                torch.tensor([4, 0.3, 0.4, 1]).log(),
                torch.tensor([2.5, -0.1, -0.5, -0.1, 0, -0.25, -1.5, -0.4]),
                torch.tensor([2, 3, 0.3]).log(),
            ]
        )
        parts = sharpness, term_sharpness, own, shared.repeat(2, 1), torch.tensor([3.5]).log()
        return cls(*(part.to(device) for part in parts))

    def of_scores(self, batch: KernelInputs) -> torch.Tensor:
        """The weight of each score term, shape (subjects, terms)."""
        kind, terms = int(batch.known), [SCORE_TERMS.index(name) for name in batch.terms]
        learned = self.tensor([name not in LIFTS for name in batch.terms])
        slopes = (learned[:, None] * self.sharpness[kind] + self.term_sharpness[kind, terms]).double()
        return (self.tensor(batch.context).double() @ slopes.T).exp().float()

    def of_voters(self, batch: KernelInputs, voters: Voters) -> torch.Tensor:
        """The weight of each term of a voter's closeness: negative for a distance."""
        free = self.shared[int(batch.known)] if voters is batch.shared else self.own
        distances, traits, customers = free.tensor_split([len(DISTANCES), len(DISTANCES) + len(TRAITS)])
        return torch.cat([-distances.exp(), traits, -customers.exp()])

    def tensor(self, array: object) -> torch.Tensor:
        return torch.as_tensor(array, device=self.margin.device)


VOTER_TERMS = (*DISTANCES, *TRAITS, *CUSTOMER_DISTANCES)


def closeness(batch: KernelInputs, voters: Voters, widths: Widths) -> torch.Tensor:
    weights = widths.of_voters(batch, voters).double()
    of_links, of_customers = weights.tensor_split([len(DISTANCES) + len(TRAITS)])
    total = (widths.tensor(voters.links.terms).double() @ of_links).index_select(0, widths.tensor(voters.link))
    return total.addmv(widths.tensor(voters.customer_terms).double().T, of_customers)


def scores(batch: KernelInputs, widths: Widths) -> torch.Tensor:
    weights = widths.of_scores(batch).index_select(0, widths.tensor(batch.inputs.subject))
    return torch.nn.functional.embedding_bag(batch.units, batch.table, mode="sum", per_sample_weights=weights)


def logits(batch: KernelInputs, widths: Widths) -> torch.Tensor:
    """The log of each category's total vote, shape (rows, categories)."""
    subject = widths.tensor(batch.inputs.subject)
    votes = widths.tensor(batch.background).double().flatten()
    for voters in (batch.own, batch.shared):
        cell = widths.tensor(voters.subject * batch.table.shape[1] + voters.category)
        votes = votes.index_add(0, cell, closeness(batch, voters, widths).clamp(max=LARGEST_CLOSENESS).exp())
    log_votes = safe_log(votes).float().view(batch.background.shape)
    total = scores(batch, widths) + log_votes.index_select(0, subject)

    settled = torch.full((len(batch.background),), -1, device=subject.device)
    settled[batch.own.subject[batch.carriers]] = widths.tensor(batch.own.category[batch.carriers])
    rows = (settled[subject] >= 0).nonzero().squeeze(1)
    category = settled[subject[rows]]
    return total.index_put((rows, category), winning_logit(total[rows], category, widths))


def winning_logit(total: torch.Tensor, category: torch.Tensor, widths: Widths) -> torch.Tensor:
    """The logit of each row's `category`, raised where that is needed for the customer's own labels to prevail."""
    rival = total.scatter(1, category[:, None], -torch.inf).amax(1)
    return torch.maximum(total.gather(1, category[:, None]).squeeze(1), rival + LEAST_MARGIN + widths.margin.exp())


def safe_log(votes: torch.Tensor) -> torch.Tensor:
    """The log, with a finite gradient where there are no votes."""
    return votes.clamp(min=1e-300).log().masked_fill(votes == 0, -torch.inf)
