"""Deep Symbolic Classification: from a labelled table to the front of rules that trade complexity against F1."""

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
# The most positive and negative rows that each stage scores on. The last fit of the cuts sees every row.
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
    most_complexity: int = 30,
    budget: Budget | None = None,
    learn: bool = True,
    progress: Callable[[float], None] = lambda done: None,
) -> list[ValidatedRule]:
    """The Pareto front, simplest first, so that its last rule did best on the validation rows.

    With `learn` off the network is never trained, which makes this a random search with the same budget.
    """
    require_labels(positives=int(labels.sum()), negatives=int((~labels).sum()))
    budget, random = budget or Budget(), np.random.default_rng(seed)
    held_out = _hold_out(labels, random)
    rows, answers = table.filter(~held_out), labels[~held_out]
    vocabulary = vocabulary_of(rows, answers)

    population = RulePopulation(ScoringSet.draw(rows, answers, most=MUTATION_ROWS, random=random), most=most_complexity)
    breeder = Mutator(population, vocabulary, random=random)
    small = ScoringSet.draw(rows, answers, most=POLICY_ROWS, random=random)
    batches = _sample_rules(
        small, vocabulary, most=min(most_complexity, MAX_SAMPLED_COMPLEXITY), learn=learn, random=random
    )
    for done in range(1, budget.batches + 1):
        for rule in next(batches):
            breeder.adopt(rule)
        progress(done / budget.batches / 2)

    population.sample.work = 0
    while population.sample.work < budget.breeding:
        breeder.breed()
        progress(0.5 + min(population.sample.work / budget.breeding, 1) / 2)

    whole = ScoringSet.draw(rows, answers, most=(rows.height, rows.height), random=random)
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
    sample: ScoringSet, vocabulary: RuleVocabulary, *, most: int, learn: bool, random: np.random.Generator
) -> Iterator[list[Node]]:
    """Train the network batch by batch, yielding the best new rules of each."""
    policy = PolicyNetwork(Grammar(vocabulary), random=random)
    started = cache(
        lambda node: (
            apply(node.op, *map(started, node.args)) if node.op in CONNECTIVES else initialise_constants(sample, node)
        )
    )
    judged: dict[Node, tuple[float, Node]] = {}
    while True:
        batch = policy.write(BATCH_SIZE, most=most)
        drafts = [simplify(started(rule)) for rule in batch.rules]
        new = [draft for draft in dict.fromkeys(drafts) if draft not in judged]
        for draft in new:
            rule = simplify(refit_cuts(sample, initialise_cuts(sample, draft)))
            judged[draft] = fitness(sample, sample.score(rule), complexity(rule)), rule
        if learn:
            policy.learn(batch, np.array([judged[draft][0] for draft in drafts]))
        yield [rule for _, rule in sorted((judged[draft] for draft in new), reverse=True)[:ADOPTED_PER_BATCH]]


def _round_constants(sample: ScoringSet, rule: Node) -> Node:
    """Give each constant the fewest digits that cost no more F1 than a quarter of one unit of complexity."""
    f1 = sample.score(rule)
    floor = fitness(sample, f1, 1) / 4 + f1 * 3 / 4
    for path, node in walk(rule):
        if node.op == "constant":
            values = [0, *(float(f"{node.value:.{digits}g}") for digits in range(1, 13))]
            trials = (replace(rule, path, constant(value)) for value in values)
            rule = next((trial for trial in trials if sample.score(trial) >= floor), rule)
    return rule


def _pareto(candidates: list[ValidatedRule]) -> list[ValidatedRule]:
    front: list[ValidatedRule] = []
    for found in candidates:
        if not front or found.validation.f1 > front[-1].validation.f1:
            front.append(found)
    return front
