"""The policy network's tokens, and the logit masks that keep sampled rules valid, short and free of redundancy."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ml.symbolic.constants import UNFITTED
from ml.symbolic.simplify import MONOTONIC
from ml.symbolic.thresholds import cut
from ml.symbolic.tree import ARITHMETIC, CONNECTIVES, COSTS, FUNCTIONS, SINUSOIDS, Node, apply
from ml.symbolic.vocabulary import RuleVocabulary

# How often each token is drawn before any learning. All features share one weight, and so do all indicators,
# which keeps the size of a rule independent of the width of the table.
OPERATOR_WEIGHTS = {
    "and": 3.5,
    "or": 1.0,
    "cut": 5.0,
    ">": 0.4,
    "=": 0.4,
    **dict.fromkeys(ARITHMETIC, 0.6),
    **dict.fromkeys(FUNCTIONS, 0.15),
    "constant": 1.5,
}
FEATURES_WEIGHT = 7.0
INDICATORS_WEIGHT = 1.5

ARITY = {**dict.fromkeys((*CONNECTIVES, ">", "=", *ARITHMETIC), 2), **dict.fromkeys(("cut", *FUNCTIONS), 1)}
# A cut's cost includes its constant, and a sinusoid's includes its frequency and the multiplication.
TOKEN_COSTS = {**COSTS, "cut": 2, **{wave: COSTS[wave] + 2 for wave in SINUSOIDS}}


class Slot(NamedTuple):
    """An unfilled operand of a partial rule. `parent` and `sibling` are token ids."""

    parent: int
    sibling: int
    grandparent: str = ""
    is_last: bool = True
    in_function: bool = False


class Grammar:
    def __init__(self, vocabulary: RuleVocabulary) -> None:
        features, indicators = vocabulary
        self.leaves = [*features, *indicators]
        self.ops = [*(leaf.op for leaf in self.leaves), *OPERATOR_WEIGHTS]
        self.no_token = len(self.ops)
        self.condition_cost = 1 if indicators else 3
        self._ops = np.array(self.ops)
        self._is_condition = np.isin(self._ops, [*CONNECTIVES, "cut", ">", "=", *(leaf.op for leaf in indicators)])
        self._has_features = bool(features)
        self._min_cost = np.array([TOKEN_COSTS[op] + ARITY.get(op, 0) * self.min_operand_cost(op) for op in self.ops])
        shares = [FEATURES_WEIGHT / len(features) for _ in features]
        shares += [INDICATORS_WEIGHT / len(indicators) for _ in indicators]
        self._log_weights = np.log([*shares, *OPERATOR_WEIGHTS.values()], dtype=np.float32)
        self._structure = cache(self._allowed)

    def min_operand_cost(self, op: str) -> int:
        return self.condition_cost if op in CONNECTIVES else 1

    def prior(self, slot: Slot, budget: int) -> NDArray[np.float32]:
        """Prior logits for `slot`, of shape (n_tokens,): -inf where a token is invalid, redundant or over `budget`."""
        parent = self.ops[slot.parent] if slot.parent != self.no_token else "and"
        follows_constant = slot.sibling != self.no_token and self.ops[slot.sibling] == "constant"
        weights = self._structure(parent, slot.grandparent, slot.is_last, slot.in_function, follows_constant, budget)
        if slot.sibling < len(self.leaves):
            others = weights.copy()
            others[slot.sibling] = -np.inf
            # In a table of one feature, a repeat may be the only way to finish the rule.
            return others if others.max() > -np.inf else weights
        return weights

    def _allowed(
        self, parent: str, grandparent: str, is_last: bool, in_function: bool, follows_constant: bool, budget: int
    ) -> NDArray[np.float32]:
        allowed = (self._is_condition == (parent in CONNECTIVES)) & (self._min_cost <= budget)
        banned: list[str] = [] if self._has_features else ["cut", ">", "="]
        if in_function:
            banned += FUNCTIONS
        if parent == "cut":
            banned += MONOTONIC
        if parent in (*SINUSOIDS, "=") or follows_constant:
            banned += ["*", "/", *FUNCTIONS]
        is_weight = parent == "*" and not is_last and grandparent in ("+", "-", "exp")
        is_offset = parent in ("+", "-") and is_last and grandparent in ("*", "/", "square", "sqrt", "log")
        if not (is_weight or is_offset):
            banned.append("constant")
        return np.where(allowed & ~np.isin(self._ops, banned), self._log_weights, np.float32(-np.inf))

    def tree(self, tokens: Iterator[int]) -> Node:
        token = next(tokens)
        if token < len(self.leaves):
            return self.leaves[token]
        op = self.ops[token]
        if op == "constant":
            return UNFITTED
        operands = [self.tree(tokens) for _ in range(ARITY[op])]
        if op in SINUSOIDS:
            return apply(op, apply("*", UNFITTED, *operands))
        return cut(*operands) if op == "cut" else apply(op, *operands)


class PartialRule:
    """A rule that is being sampled one token at a time, in prefix order."""

    def __init__(self, grammar: Grammar, *, max_complexity: int) -> None:
        self.grammar = grammar
        self.tokens: list[int] = []
        self.open = [Slot(grammar.no_token, grammar.no_token)]
        # The complexity that remains after reserving the minimum for every open slot.
        self.spare = max_complexity - grammar.condition_cost

    def _reserved(self) -> int:
        parent = self.open[-1].parent
        return self.grammar.min_operand_cost(self.grammar.ops[parent] if self.tokens else "and")

    def prior(self) -> NDArray[np.float32]:
        return self.grammar.prior(self.open[-1], self.spare + self._reserved())

    def add(self, token: int) -> None:
        grammar, op = self.grammar, self.grammar.ops[token]
        arity = ARITY.get(op, 0)
        self.spare += self._reserved() - TOKEN_COSTS[op] - arity * grammar.min_operand_cost(op)
        slot = self.open.pop()
        if not slot.is_last:
            self.open[-1] = self.open[-1]._replace(sibling=token)
        # Only a sum's last operand takes a weight: the cut's constant absorbs a weight on the first.
        grandparent = grammar.ops[slot.parent] if self.tokens and (slot.is_last or op != "*") else ""
        in_function = slot.in_function or op in FUNCTIONS
        self.open += [Slot(token, grammar.no_token, grandparent, index == 0, in_function) for index in range(arity)]
        self.tokens.append(token)
