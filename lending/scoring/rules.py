"""A lender's own rules: conditions on a case's facts, in the formula language of the fraud rules."""

from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lending.scoring.facts import FACTS, NUMBERS, TEXTS, Fact
from ml.symbolic.evaluator import Evaluator
from ml.symbolic.parser import parse
from ml.symbolic.tree import CONNECTIVES, Node, columns_of

# A condition's truth is one of these, so that `and` is the least of its parts and `or` the greatest.
NOT_MET, UNKNOWN, MET = range(3)
Truths = NDArray[np.int64]


class RuleAction(StrEnum):
    DECLINE = "decline"
    REFER = "refer"
    FLAG = "flag"


@lru_cache(maxsize=1024)
def parse_condition(text: str) -> Node:
    return parse(text, numbers=NUMBERS, texts=TEXTS)


@dataclass(frozen=True)
class PolicyRule:
    """`then` is a `RuleAction`. `reason` is what the applicant may read, and may be empty.

    A rule that names a `product` applies only to the cases that ask for it.
    """

    when: str
    then: str
    reason: str = ""
    product: str = ""

    def __str__(self) -> str:
        return f"{self.then.capitalize()} when {self.when}" + (f", for {self.product}" if self.product else "")

    @property
    def names(self) -> list[str]:
        return columns_of(parse_condition(self.when))

    def test(self, table: pl.DataFrame) -> Truths:
        """`MET`, `NOT_MET` or `UNKNOWN` for each row of facts. An unknown fact matters only if the rest leave it to."""
        return truths_of(parse_condition(self.when), Evaluator(table))


class PolicyRuleResult(NamedTuple):
    """How one rule came out for one case, with the values of the facts that it reads."""

    rule: PolicyRule
    truth: int
    values: dict[str, float | str | None]

    @property
    def outcome(self) -> str:
        """What the rule does to the case: a `RuleAction`, or "pass"."""
        if self.truth == UNKNOWN and self.rule.then != RuleAction.FLAG:
            return RuleAction.REFER.value
        return "pass" if self.truth == NOT_MET else self.rule.then

    @property
    def words(self) -> str:
        read = ", ".join(f"{name} is {written_value(FACTS[name], value)}" for name, value in self.values.items())
        state = {NOT_MET: "does not apply", UNKNOWN: "cannot be tested", MET: "applies"}[self.truth]
        return f"“{self.rule}” {state}: {read}."


def apply_rule(rule: PolicyRule, table: pl.DataFrame) -> PolicyRuleResult:
    """The result for the first row of `table`."""
    return PolicyRuleResult(rule, int(rule.test(table)[0]), table.select(rule.names).row(0, named=True))


def truths_of(node: Node, evaluator: Evaluator) -> Truths:
    if node.op in CONNECTIVES:
        return reduce(
            np.minimum if node.op == "and" else np.maximum, (truths_of(part, evaluator) for part in node.args)
        )
    unknown = np.zeros(evaluator.table.height, dtype=bool)
    if node.op in ("is", "is not"):
        unknown = evaluator.table[node.name].is_null().to_numpy()
    for side in node.args:
        unknown = unknown | np.isnan(evaluator.values(side))
    return np.where(unknown, UNKNOWN, np.where(evaluator.truth(node), MET, NOT_MET))


def written_value(fact: Fact, value: float | str | None) -> str:
    if value is None:
        return "not known"
    if isinstance(value, str):
        return f"“{value}”"
    return f"{value:,.{4 if fact.unit == 'share' else 2}f}".rstrip("0").rstrip(".")
