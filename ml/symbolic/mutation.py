"""Genetic programming. Each mutation tries several conditions at one position in a rule, and keeps the best."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from ml.symbolic.constants import UNFITTED, fit_sinusoids, initialise_constants, perturb_constants, weighted
from ml.symbolic.population import RulePopulation, fitness
from ml.symbolic.scoring import ScoringContext
from ml.symbolic.simplify import simplify
from ml.symbolic.thresholds import best_condition, cut, fit_cut, refit_cuts
from ml.symbolic.tree import (
    ARITHMETIC,
    CONDITIONS,
    CONNECTIVES,
    FUNCTIONS,
    Node,
    Path,
    apply,
    clauses,
    complexity,
    is_cut,
    replace,
    walk,
)
from ml.symbolic.vocabulary import RuleVocabulary

BASIC_CANDIDATES = 24
LEARNT_CANDIDATES = 6
RESHAPE_CANDIDATES = 16

T = TypeVar("T")


class Mutator:
    def __init__(self, population: RulePopulation, vocabulary: RuleVocabulary, *, random: np.random.Generator) -> None:
        self.population, self.scoring, self.random = population, population.scoring, random
        self.features = vocabulary.features
        self.basic = [*map(cut, vocabulary.features), *vocabulary.indicators]
        self.learnt: list[Node] = []
        self.mutations: list[Callable[[Node], Node]] = [
            *[self.graft, self.reshape] * 2,
            *[self.swap, self.cover, self.prune, self.crossover, self.tune],
        ]

    def adopt(self, rule: Node) -> None:
        """Add a rule from the policy network to the population, and keep its conditions as building blocks."""
        self.population.add(refit_cuts(self.scoring, rule))
        parts = (cut(part.args[0]) if is_cut(part) else part for _, part in clauses(rule))
        self.learnt += [part for part in parts if part not in self.basic and part not in self.learnt]

    def step(self) -> None:
        self.scoring.charge(self.scoring.size // 4)
        parent = self.population.choose(self.random)
        child = simplify(self.pick(self.mutations)(parent))
        while complexity(child) > self.population.max_complexity and child.op in CONNECTIVES:
            child = self.prune(child)
        if child != parent:
            self.population.add(simplify(refit_cuts(self.scoring, child, rounds=2)))

    def graft(self, rule: Node) -> Node:
        """Narrow or widen some part of the rule with one more condition."""
        path, part = self.pick(_parts(rule))
        op = self.pick(("and", "and", "or"))
        return self.fill(replace(rule, path, apply(op, part, part)), (*path, 1), self.conditions())

    def swap(self, rule: Node) -> Node:
        return self.fill(rule, self.pick(_parts(rule))[0], self.conditions())

    def cover(self, rule: Node) -> Node:
        """Add a conjunction that covers missed positives, where no single condition would improve F1."""
        path, part = self.pick([((), rule), self.pick(_parts(rule))])
        added: list[Node] = []
        for _ in range(self.random.integers(2, 4)):
            trial = replace(rule, path, apply("or", part, apply("and", *added, part) if added else part))
            context = self.scoring.context(trial, (*path, 1, len(added)) if added else (*path, 1))
            added.append(best_condition(self.scoring, self.conditions(), context, self.scoring.gain))
        self.population.add(simplify(refit_cuts(self.scoring, apply("and", *added))))
        return replace(rule, path, apply("or", part, apply("and", *added)))

    def prune(self, rule: Node) -> Node:
        """Remove the operand whose removal leaves the highest F1."""
        shorter = [
            simplify(replace(rule, path, apply(part.op, *part.args[:index], *part.args[index + 1 :])))
            for path, part in _parts(rule)
            if part.op in CONNECTIVES
            for index in range(len(part.args))
        ]
        return max(shorter, key=self.scoring.score, default=rule)

    def crossover(self, rule: Node) -> Node:
        path, part = self.pick(_parts(rule))
        _, donor = self.pick(_parts(self.population.choose(self.random)))
        return replace(rule, path, self.pick([donor, apply("and", part, donor), apply("or", part, donor)]))

    def reshape(self, rule: Node) -> Node:
        """Change the arithmetic inside one comparison."""
        comparisons = [(path, part) for path, part in clauses(rule) if part.args]
        if not comparisons:
            return rule
        path, part = self.pick(comparisons)
        context = self.scoring.context(rule, path)
        term = part.args[0] if is_cut(part) else apply("-", *part.args)
        variations = list(self.variations(term, context))
        return self.fill(rule, path, [simplify(each) for each in self.pick_several(variations, RESHAPE_CANDIDATES)])

    def tune(self, rule: Node) -> Node:
        """Hill-climb the constants inside each term."""
        for path, part in clauses(rule):
            if is_cut(part) and any(node.op == "constant" for _, node in walk(part.args[0])):
                context = self.scoring.context(rule, path)
                for _ in range(3):
                    nearby = map(cut, perturb_constants(part.args[0], self.random, count=6))
                    part = best_condition(self.scoring, [part, *nearby], context, self.scoring.f1)
                rule = replace(rule, path, part)
        return rule

    def variations(self, term: Node, context: ScoringContext) -> Iterator[Node]:
        path, piece = self.pick([pair for pair in walk(term) if pair[1].op != "constant"])
        others = [other for other in self.pick_several(self.features, 6) if other != piece]
        pieces = [*others, *(operand for operand in piece.args if operand.op != "constant")]
        pieces += [apply(op, piece, other) for op in ARITHMETIC for other in others]
        for other in others[:2]:
            pieces += [apply(op, piece, weighted(self.scoring, other, like=piece)) for op in "+-"]
            pieces.append(apply("/", other, piece))
        if not any(node.op in FUNCTIONS for _, node in walk(term)):
            pieces += [apply(op, piece) for op in ("square", "sqrt", "log")]
            logarithm = apply("log", piece)
            pieces += [apply("+", logarithm, weighted(self.scoring, other, like=logarithm)) for other in others[:2]]
            pieces.append(initialise_constants(self.scoring, apply("square", apply("-", piece, UNFITTED))))
        yield from (cut(replace(term, path, new)) for new in pieces)
        if piece.op == "feature":
            yield from map(cut, fit_sinusoids(self.scoring, piece, context))
            yield from (apply(op, piece, other) for op in ("=", ">=") for other in others)
        if term.op in ("-", "/") and all(operand.op != "constant" for operand in term.args):
            yield from (apply(op, *term.args) for op in (">", ">=", "<", "<=", "="))

    def conditions(self) -> list[Node]:
        return [*self.pick_several(self.basic, BASIC_CANDIDATES), *self.pick_several(self.learnt, LEARNT_CANDIDATES)]

    def fill(self, rule: Node, path: Path, conditions: list[Node]) -> Node:
        context = self.scoring.context(rule, path)
        fitted = (fit_cut(self.scoring, condition, context, self.scoring.f1) for condition in conditions)
        _, best = max(fitted, key=lambda pair: fitness(self.scoring, max(pair[0], 0), complexity(pair[1])))
        return replace(rule, path, best)

    def pick(self, items: Sequence[T]) -> T:
        return items[int(self.random.integers(len(items)))]

    def pick_several(self, items: Sequence[T], count: int) -> list[T]:
        return [items[index] for index in self.random.permutation(len(items))[:count]]


def _parts(rule: Node) -> list[tuple[Path, Node]]:
    return [(path, node) for path, node in walk(rule) if node.op in CONDITIONS]
