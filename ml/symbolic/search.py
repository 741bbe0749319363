"""Deep Symbolic Classification: searching a labelled table for the Pareto front of rule complexity against F1.

A policy network samples rules, and genetic programming then refines the best of them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from ml.symbolic.constants import initialise_constants
from ml.symbolic.evaluator import Evaluator, Flags
from ml.symbolic.grammar import Grammar
from ml.symbolic.mutation import Mutator
from ml.symbolic.policy_network import PolicyNetwork
from ml.symbolic.population import RulePopulation, fitness
from ml.symbolic.results import ValidatedRule, measure, require_labels
from ml.symbolic.scoring import ScoringSet
from ml.symbolic.simplify import simplify
from ml.symbolic.thresholds import initialise_cuts, refit_cuts
from ml.symbolic.tree import CONNECTIVES, Node, SymbolicRule, apply, complexity, constant, replace, walk
from ml.symbolic.vocabulary import RuleVocabulary, vocabulary_of

VALIDATION_SHARE = 0.25
BATCH_SIZE = 400
ADOPTED_PER_BATCH = 8
MAX_SAMPLED_COMPLEXITY = 20
# The caps on positive and negative rows for each stage. The final fit of the cuts uses every training row.
POLICY_ROWS = (500, 4_000)
MUTATION_ROWS = (4_000, 50_000)


@dataclass(frozen=True)
class Budget:
    """Counts of work rather than seconds, so that a seed gives the same rules however busy the machine is."""

    batches: int = 80
    breeding: int = 3_000_000_000

    def scaled(self, effort: float) -> "Budget":
        return Budget(max(1, round(self.batches * effort)), round(self.breeding * effort))


def search(
    table: pl.DataFrame,
    labels: Flags,
    *,
    seed: int = 0,
    max_complexity: int = 30,
    budget: Budget | None = None,
    learn: bool = True,
    progress: Callable[[float], None] = lambda done: None,
) -> list[ValidatedRule]:
    """Return the Pareto front, simplest first, so that the last rule has the best validation F1.

    `labels` is a boolean array of shape (n_rows,). With `learn` off, the network is never trained, which gives a random
    search with the same budget.
    """
    require_labels(positives=int(labels.sum()), negatives=int((~labels).sum()))
    budget, random = budget or Budget(), np.random.default_rng(seed)
    held_out = _hold_out(labels, random)
    rows, targets = table.filter(~held_out), labels[~held_out]
    vocabulary = vocabulary_of(rows, targets)

    population = RulePopulation(
        ScoringSet.draw(rows, targets, limits=MUTATION_ROWS, random=random), max_complexity=max_complexity
    )
    mutator = Mutator(population, vocabulary, random=random)
    small = ScoringSet.draw(rows, targets, limits=POLICY_ROWS, random=random)
    batches = _sample_rules(
        small, vocabulary, max_complexity=min(max_complexity, MAX_SAMPLED_COMPLEXITY), learn=learn, random=random
    )
    for done in range(1, budget.batches + 1):
        for rule in next(batches):
            mutator.adopt(rule)
        progress(done / budget.batches / 2)

    population.scoring.work = 0
    while population.scoring.work < budget.breeding:
        mutator.step()
        progress(0.5 + min(population.scoring.work / budget.breeding, 1) / 2)

    whole = ScoringSet.draw(rows, targets, limits=(rows.height, rows.height), random=random)
    finalists = [
        SymbolicRule(_round_constants(whole, refit_cuts(whole, member.rule, rounds=3))) for member in population.front()
    ]
    validation = Evaluator(table.filter(held_out))
    return _pareto([ValidatedRule(rule, measure(validation.flags(rule), labels[held_out])) for rule in finalists])


def _hold_out(labels: Flags, random: np.random.Generator) -> Flags:
    held_out = np.zeros(len(labels), dtype=bool)
    for rows in (np.flatnonzero(labels), np.flatnonzero(~labels)):
        held_out[random.permutation(rows)[: round(len(rows) * VALIDATION_SHARE)]] = True
    return held_out


def _sample_rules(
    scoring: ScoringSet, vocabulary: RuleVocabulary, *, max_complexity: int, learn: bool, random: np.random.Generator
) -> Iterator[list[Node]]:
    """Train the network batch by batch, yielding the best new rules of each."""
    policy = PolicyNetwork(Grammar(vocabulary), random=random)
    initialised = cache(
        lambda node: (
            apply(node.op, *map(initialised, node.args))
            if node.op in CONNECTIVES
            else initialise_constants(scoring, node)
        )
    )
    scored: dict[Node, tuple[float, Node]] = {}
    while True:
        batch = policy.sample(BATCH_SIZE, max_complexity=max_complexity)
        candidates = [simplify(initialised(rule)) for rule in batch.rules]
        new = [candidate for candidate in dict.fromkeys(candidates) if candidate not in scored]
        for candidate in new:
            rule = simplify(refit_cuts(scoring, initialise_cuts(scoring, candidate)))
            scored[candidate] = fitness(scoring, scoring.score(rule), complexity(rule)), rule
        if learn:
            policy.update(batch, np.array([scored[candidate][0] for candidate in candidates]))
        yield [rule for _, rule in sorted((scored[candidate] for candidate in new), reverse=True)[:ADOPTED_PER_BATCH]]


def _round_constants(scoring: ScoringSet, rule: Node) -> Node:
    """Round each constant to the fewest digits that lose less F1 than a quarter of one unit's complexity penalty."""
    f1 = scoring.score(rule)
    floor = fitness(scoring, f1, 1) / 4 + f1 * 3 / 4
    for path, node in walk(rule):
        if node.op == "constant":
            values = [0, *(float(f"{node.value:.{digits}g}") for digits in range(1, 13))]
            trials = (replace(rule, path, constant(value)) for value in values)
            rule = next((trial for trial in trials if scoring.score(trial) >= floor), rule)
    return rule


def _pareto(candidates: list[ValidatedRule]) -> list[ValidatedRule]:
    front: list[ValidatedRule] = []
    for found in candidates:
        if not front or found.validation.f1 > front[-1].validation.f1:
            front.append(found)
    return front
