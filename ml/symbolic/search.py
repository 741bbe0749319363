"""Deep Symbolic Classification: from a labelled table to the front of rules that trade complexity against F1."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from ml.symbolic.constants import start
from ml.symbolic.evaluator import Evaluator, Flags
from ml.symbolic.grammar import Grammar
from ml.symbolic.mutation import Breeder
from ml.symbolic.policy_network import PolicyNetwork
from ml.symbolic.population import RulePopulation, fitness
from ml.symbolic.results import Found, measure, require_labels
from ml.symbolic.sample import Sample
from ml.symbolic.simplify import simplify
from ml.symbolic.thresholds import first_fit, polish
from ml.symbolic.tree import JOINS, Node, SymbolicRule, apply, complexity, constant, replace, walk
from ml.symbolic.vocabulary import RuleVocabulary, vocabulary_of

VALIDATION_SHARE = 0.25
BATCH_SIZE = 400
ADOPTED_PER_BATCH = 8
LONGEST_DRAFT = 20
# The most positive and negative rows that each stage scores on. The last fit of the cuts sees every row.
WRITING_ROWS = (500, 4_000)
BREEDING_ROWS = (4_000, 50_000)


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
) -> list[Found]:
    """The Pareto front, simplest first, so that its last rule did best on the validation rows.

    With `learn` off the network is never trained, which makes this a random search with the same budget.
    """
    require_labels(positives=int(labels.sum()), negatives=int((~labels).sum()))
    budget, random = budget or Budget(), np.random.default_rng(seed)
    held_out = _hold_out(labels, random)
    rows, answers = table.filter(~held_out), labels[~held_out]
    vocabulary = vocabulary_of(rows, answers)

    population = RulePopulation(Sample.draw(rows, answers, most=BREEDING_ROWS, random=random), most=most_complexity)
    breeder = Breeder(population, vocabulary, random=random)
    small = Sample.draw(rows, answers, most=WRITING_ROWS, random=random)
    batches = _write(small, vocabulary, most=min(most_complexity, LONGEST_DRAFT), learn=learn, random=random)
    for done in range(1, budget.batches + 1):
        for rule in next(batches):
            breeder.adopt(rule)
        progress(done / budget.batches / 2)

    population.sample.work = 0
    while population.sample.work < budget.breeding:
        breeder.breed()
        progress(0.5 + min(population.sample.work / budget.breeding, 1) / 2)

    whole = Sample.draw(rows, answers, most=(rows.height, rows.height), random=random)
    finalists = [SymbolicRule(_rounded(whole, polish(whole, member.rule, rounds=3))) for member in population.front()]
    validation = Evaluator(table.filter(held_out))
    return _pareto([Found(rule, measure(validation.flags(rule), labels[held_out])) for rule in finalists])


def _hold_out(labels: Flags, random: np.random.Generator) -> Flags:
    held_out = np.zeros(len(labels), dtype=bool)
    for rows in (np.flatnonzero(labels), np.flatnonzero(~labels)):
        held_out[random.permutation(rows)[: round(len(rows) * VALIDATION_SHARE)]] = True
    return held_out


def _write(
    sample: Sample, vocabulary: RuleVocabulary, *, most: int, learn: bool, random: np.random.Generator
) -> Iterator[list[Node]]:
    """Train the network batch by batch, yielding the best new rules of each."""
    policy = PolicyNetwork(Grammar(vocabulary), random=random)
    started = cache(lambda node: apply(node.op, *map(started, node.args)) if node.op in JOINS else start(sample, node))
    judged: dict[Node, tuple[float, Node]] = {}
    while True:
        batch = policy.write(BATCH_SIZE, most=most)
        drafts = [simplify(started(rule)) for rule in batch.rules]
        new = [draft for draft in dict.fromkeys(drafts) if draft not in judged]
        for draft in new:
            rule = simplify(polish(sample, first_fit(sample, draft)))
            judged[draft] = fitness(sample, sample.score(rule), complexity(rule)), rule
        if learn:
            policy.learn(batch, np.array([judged[draft][0] for draft in drafts]))
        yield [rule for _, rule in sorted((judged[draft] for draft in new), reverse=True)[:ADOPTED_PER_BATCH]]


def _rounded(sample: Sample, rule: Node) -> Node:
    """Give each constant the fewest digits that cost no more F1 than a quarter of one unit of complexity."""
    f1 = sample.score(rule)
    floor = fitness(sample, f1, 1) / 4 + f1 * 3 / 4
    for path, node in walk(rule):
        if node.op == "constant":
            values = [0, *(float(f"{node.value:.{digits}g}") for digits in range(1, 13))]
            trials = (replace(rule, path, constant(value)) for value in values)
            rule = next((trial for trial in trials if sample.score(trial) >= floor), rule)
    return rule


def _pareto(candidates: list[Found]) -> list[Found]:
    front: list[Found] = []
    for found in candidates:
        if not front or found.validation.f1 > front[-1].validation.f1:
            front.append(found)
    return front
