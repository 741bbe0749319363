"""The rules that raise a review. They are in the credit policy's language, and read its facts and some of their own."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from lending.cashflow.flags import FLAGS
from lending.monitoring.evidence import Observation, Sign
from lending.scoring.facts import FACTS, TEXTS, Fact, Facts
from lending.scoring.rules import MET, Truths, truths_of
from ml.symbolic.evaluator import Evaluator
from ml.symbolic.parser import parse
from ml.symbolic.tree import CONNECTIVES, Node, columns_of

REVENUE_DAYS = 91
COUNTED_FLAGS = ("gambling", "tax_arrears", "payday_lenders", "crypto", "watch_list")
CLOCK_FACTS = ("days_since_statements", "days_since_payout")
_SINCE = "Since the decision"
MONITORING_FACTS = {
    "new_lenders": Fact("New lenders", "count", _SINCE),
    "further_advances": Fact("Further advances from other lenders", "count", _SINCE),
    "new_collectors": Fact("New debt collectors", "count", _SINCE),
    "new_dishonours": Fact("Dishonours of payments to others", "count", _SINCE),
    **{f"new_{key}": Fact(f"{FLAGS[key].title}, in rows", "count", _SINCE) for key in COUNTED_FLAGS},
    "missed_repayments": Fact("Our instalments that are unpaid", "count", _SINCE),
    "bounced_repayments": Fact("Our instalments that bounced", "count", _SINCE),
    "revenue_change": Fact(f"The last {REVENUE_DAYS} days' revenue against the usual", "share", _SINCE),
    "revenue_against_worst": Fact("The same, against the worst such period before the decision", "share", _SINCE),
    "days_since_statements": Fact("Days with no statements, since settlement", "count", _SINCE),
    "days_since_payout": Fact("Days since the loan was paid out", "count", _SINCE),
}
READABLE_FACTS = MONITORING_FACTS | FACTS
_SCHEMA = pl.Schema({name: pl.String() if name in TEXTS else pl.Float64() for name in READABLE_FACTS})


@lru_cache(maxsize=1024)
def parse_rule(text: str) -> Node:
    return parse(text, numbers=[name for name in READABLE_FACTS if name not in TEXTS], texts=TEXTS)


def evaluate(condition: Node, loans: Sequence[Facts]) -> Truths:
    """`MET`, `NOT_MET` or `UNKNOWN` for each loan's facts."""
    table = pl.DataFrame({name: [facts.get(name) for facts in loans] for name in _SCHEMA}, _SCHEMA, strict=False)
    return truths_of(condition, Evaluator(table))


class RuleFinding(NamedTuple):
    """How a rule came out. `signs` are those behind the parts of it that are met."""

    truth: int
    signs: list[Sign]
    values: dict[str, float | str | None]

    @property
    def is_met(self) -> bool:
        return self.truth == MET

    def calls_for_review(self, statements_to: date, last_reviewed_to: date | None) -> bool:
        """A level, such as revenue, is raised again only once its rows are no longer those of the last review."""
        is_fresh = last_reviewed_to is None or (statements_to - last_reviewed_to).days >= REVENUE_DAYS
        return self.is_met and (is_fresh or any(sign.keys for sign in self.signs))


@dataclass(frozen=True)
class ReviewRule:
    name: str
    when: str

    def apply(self, seen: Observation, *, reviewed: Set[str] = frozenset()) -> RuleFinding:
        """Signs with a key in `reviewed` have been looked at, so they are neither counted nor given as evidence."""
        unreviewed = {
            name: [sign for sign in signs if reviewed.isdisjoint(sign.keys)]
            for name, signs in {**seen.signs, **seen.counts}.items()
        }
        facts = {**seen.levels, **{name: len(unreviewed[name]) for name in seen.counts}}
        condition = parse_rule(self.when)
        names = dict.fromkeys(_names_met(condition, facts))
        counted = [sign for name in names if name in seen.counts for sign in unreviewed[name]]
        signs = [*counted, *dict.fromkeys(sign for name in names if name in seen.signs for sign in unreviewed[name])]
        values = {name: facts.get(name) for name in columns_of(condition)}
        return RuleFinding(int(evaluate(condition, [facts])[0]), signs, values)


def _names_met(node: Node, facts: Facts) -> list[str]:
    if evaluate(node, [facts])[0] != MET:
        return []
    return (
        [name for part in node.args for name in _names_met(part, facts)] if node.op in CONNECTIVES else columns_of(node)
    )


DEFAULT_RULES = (
    ReviewRule("A new lender", "new_lenders > 0 or further_advances > 0"),
    ReviewRule("Falling revenue", "revenue_change < -0.3 and revenue_against_worst < 0"),
    ReviewRule("Dishonours", "new_dishonours > 0"),
    ReviewRule("A debt collector", "new_collectors > 0"),
    ReviewRule("Our repayment missed", "missed_repayments > 0 or bounced_repayments > 0"),
    ReviewRule("Statements overdue", "days_since_statements > 45"),
)
DEFAULT_OFFER_MORE = (
    "days_since_payout >= 180 and missed_repayments = 0 and bounced_repayments = 0 and new_collectors = 0 "
    "and revenue_change > -0.1"
)
