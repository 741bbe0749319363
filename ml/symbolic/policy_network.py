"""The recurrent policy network that samples rules, trained by risk-seeking policy gradient."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ml.symbolic.evaluator import Floats
from ml.symbolic.grammar import Grammar, PartialRule
from ml.symbolic.tree import Node

HIDDEN_SIZE = 32
LEARNING_RATE = 0.01
ELITE_SHARE = 0.05
ENTROPY_BONUS = 0.03


class Batch(NamedTuple):
    """Sampled rules, with the log probability and summed entropy of each. Both tensors have shape (n_rules,)."""

    rules: list[Node]
    log_probabilities: Tensor
    entropies: Tensor


class PolicyNetwork(nn.Module):
    def __init__(self, grammar: Grammar, *, random: np.random.Generator) -> None:
        super().__init__()
        self.grammar, self.random = grammar, random
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(random.integers(2**32)))
            self.embedding = nn.Embedding(grammar.no_token + 1, HIDDEN_SIZE // 2)
            self.cell = nn.GRUCell(HIDDEN_SIZE, HIDDEN_SIZE)
            self.output = nn.Linear(HIDDEN_SIZE, grammar.no_token)
        # Starting from the grammar's own weights makes an untrained policy a fair random search.
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)
        self.optimiser = torch.optim.Adam(self.parameters(), lr=LEARNING_RATE)

    def sample(self, count: int, *, max_complexity: int) -> Batch:
        """Sample `count` rules of at most `max_complexity`, one token at a time."""
        partials = [PartialRule(self.grammar, max_complexity=max_complexity) for _ in range(count)]
        log_probabilities, entropies = torch.zeros(count), torch.zeros(count)
        active, state = torch.arange(count), torch.zeros(count, HIDDEN_SIZE)
        while len(active):
            unfinished = [partials[index] for index in active.tolist()]
            observations = torch.tensor([(partial.open[-1].parent, partial.open[-1].sibling) for partial in unfinished])
            prior = torch.from_numpy(np.stack([partial.prior() for partial in unfinished]))
            state = self.cell(self.embedding(observations).flatten(1), state)
            log_probs = torch.log_softmax(self.output(state) + prior, dim=1)
            tokens = torch.from_numpy(
                (log_probs.detach().numpy() + self.random.gumbel(size=log_probs.shape)).argmax(axis=1)
            )
            log_probabilities = log_probabilities.index_add(0, active, log_probs.gather(1, tokens[:, None])[:, 0])
            entropies = entropies.index_add(0, active, -(log_probs.exp() * log_probs.clamp(min=-50)).sum(dim=1))
            for partial, token in zip(unfinished, tokens.tolist(), strict=True):
                partial.add(token)
            is_unfinished = torch.tensor([bool(partial.open) for partial in unfinished])
            active, state = active[is_unfinished], state[is_unfinished]
        return Batch([self.grammar.tree(iter(partial.tokens)) for partial in partials], log_probabilities, entropies)

    def update(self, batch: Batch, rewards: Floats) -> None:
        """Take one gradient step on the rules in the top `ELITE_SHARE` of `rewards`, which has shape (n_rules,)."""
        quantile = np.quantile(rewards, 1 - ELITE_SHARE)
        elite = torch.from_numpy(rewards >= quantile)
        advantages = torch.from_numpy(rewards - quantile)[elite]
        # F1 may differ by hundredths or by tenths. Scaling keeps the entropy bonus in proportion on any table.
        advantages = advantages / (advantages.mean() + 1e-3)
        loss = -(advantages * batch.log_probabilities[elite] + ENTROPY_BONUS * batch.entropies[elite]).mean()
        self.optimiser.zero_grad()
        torch.autograd.backward(loss)
        self.optimiser.step()
