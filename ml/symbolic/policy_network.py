"""The recurrent network that writes rules, and learns from the best few of each batch."""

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
    """Rules, with the log probability and the summed entropy of the choices that wrote each."""

    rules: list[Node]
    log_probabilities: Tensor
    entropies: Tensor


class PolicyNetwork(nn.Module):
    def __init__(self, grammar: Grammar, *, random: np.random.Generator) -> None:
        super().__init__()
        self.grammar, self.random = grammar, random
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(random.integers(2**32)))
            self.embedding = nn.Embedding(grammar.nothing + 1, HIDDEN_SIZE // 2)
            self.cell = nn.GRUCell(HIDDEN_SIZE, HIDDEN_SIZE)
            self.output = nn.Linear(HIDDEN_SIZE, grammar.nothing)
        # Starting from the grammar's own weights makes an untrained policy a fair random search.
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)
        self.optimiser = torch.optim.Adam(self.parameters(), lr=LEARNING_RATE)

    def write(self, count: int, *, most: int) -> Batch:
        """Sample `count` rules of complexity `most` or less, a token at a time."""
        drafts = [PartialRule(self.grammar, most=most) for _ in range(count)]
        log_probabilities, entropies = torch.zeros(count), torch.zeros(count)
        active, state = torch.arange(count), torch.zeros(count, HIDDEN_SIZE)
        while len(active):
            unfinished = [drafts[index] for index in active.tolist()]
            relatives = torch.tensor([(draft.open[-1].parent, draft.open[-1].sibling) for draft in unfinished])
            prior = torch.from_numpy(np.stack([draft.prior() for draft in unfinished]))
            state = self.cell(self.embedding(relatives).flatten(1), state)
            logs = torch.log_softmax(self.output(state) + prior, dim=1)
            tokens = torch.from_numpy((logs.detach().numpy() + self.random.gumbel(size=logs.shape)).argmax(axis=1))
            log_probabilities = log_probabilities.index_add(0, active, logs.gather(1, tokens[:, None])[:, 0])
            entropies = entropies.index_add(0, active, -(logs.exp() * logs.clamp(min=-50)).sum(dim=1))
            for draft, token in zip(unfinished, tokens.tolist(), strict=True):
                draft.add(token)
            going_on = torch.tensor([bool(draft.open) for draft in unfinished])
            active, state = active[going_on], state[going_on]
        return Batch([self.grammar.tree(iter(draft.tokens)) for draft in drafts], log_probabilities, entropies)

    def learn(self, batch: Batch, rewards: Floats) -> None:
        """A risk-seeking policy gradient step: only the best rule matters, so only the best few are learnt from."""
        bar = np.quantile(rewards, 1 - ELITE_SHARE)
        elite = torch.from_numpy(rewards >= bar)
        advantages = torch.from_numpy(rewards - bar)[elite]
        # F1 may differ by hundredths or by tenths. Scaling keeps the entropy bonus in proportion on any table.
        advantages = advantages / (advantages.mean() + 1e-3)
        loss = -(advantages * batch.log_probabilities[elite] + ENTROPY_BONUS * batch.entropies[elite]).mean()
        self.optimiser.zero_grad()
        torch.autograd.backward(loss)
        self.optimiser.step()
