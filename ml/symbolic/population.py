"""The best rules found so far at each complexity."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ml.symbolic.scoring import ScoringSet
from ml.symbolic.tree import Node, complexity

RULES_PER_COMPLEXITY = 4
COMPLEXITY_PENALTY = 0.12


class Member(NamedTuple):
    f1: float
    complexity: int
    rule: Node


def fitness(scoring: ScoringSet, f1: float, size: int) -> float:
    """F1 minus a complexity penalty, scaled by F1's standard error, which a useless condition can gain by chance."""
    return f1 - size * COMPLEXITY_PENALTY * math.sqrt(max(f1 * (1 - f1), 1 / scoring.positives) / scoring.positives)


class RulePopulation:
    def __init__(self, scoring: ScoringSet, *, max_complexity: int) -> None:
        self.scoring, self.max_complexity = scoring, max_complexity
        self.levels: dict[int, list[Member]] = defaultdict(list)

    def add(self, rule: Node) -> None:
        size = complexity(rule)
        if size > self.max_complexity:
            return
        member, level = Member(self.scoring.score(rule), size, rule), self.levels[size]
        # Rules with the very same F1 nearly always flag the same rows, and would crowd out real alternatives.
        if all(member.f1 != other.f1 for other in level):
            level[:] = sorted([*level, member], reverse=True)[:RULES_PER_COMPLEXITY]

    def members(self) -> list[Member]:
        return [member for size in sorted(self.levels) for member in self.levels[size]]

    def fitness(self, member: Member) -> float:
        return fitness(self.scoring, member.f1, member.complexity)

    def front(self) -> list[Member]:
        """The rules that are fitter than every simpler one."""
        front: list[Member] = []
        for member in self.members():
            if not front or self.fitness(member) > self.fitness(front[-1]):
                front.append(member)
        return front

    def choose(self, random: np.random.Generator) -> Node:
        """Select a parent by a small tournament, half the time within the front and otherwise among all members."""
        pool, entrants = (self.front(), 2) if random.random() < 0.5 else (self.members(), 3)
        drawn: list[Member] = [pool[index] for index in random.integers(len(pool), size=entrants)]
        return max(drawn, key=self.fitness).rule
