"""What a rule would have flagged among the stored transactions."""

from dataclasses import dataclass

import polars as pl

from ml.symbolic.evaluator import Evaluator
from ml.symbolic.results import RuleMetrics, measure
from ml.symbolic.tree import SymbolicRule
from transactions.alerts.models import FraudLabel
from transactions.alerts.rule_features import labelled_features

# A person is waiting for the answer.
MAX_ROWS = 100_000
EXAMPLES = 25
THRESHOLDS = [step / 20 for step in range(1, 20)]


@dataclass(frozen=True)
class Backtest:
    rows: int
    frauds: int
    flagged: int
    caught: int
    known_genuine: int
    figures: RuleMetrics
    by_threshold: dict[float, RuleMetrics]
    examples: dict[int, str | None]
    missed: list[int]

    @property
    def unlabelled(self) -> int:
        return self.flagged - self.caught - self.known_genuine


def backtest_rule(rule: SymbolicRule, *, sample: bool) -> Backtest:
    """Evaluate `rule` on stored rows. `examples` maps the flagged rows nearest the threshold to their fraud labels."""
    rows = labelled_features(sample=sample, max_rows=MAX_ROWS)
    evaluator, frauds = Evaluator(rows), rows["fraud"].to_numpy()
    flags = evaluator.flags(rule)
    flagged = rows.with_columns(score=evaluator.scores(rule)).filter(flags).sort("score", "id")
    return Backtest(
        rows=len(rows),
        frauds=int(frauds.sum()),
        flagged=len(flagged),
        caught=int(flagged["fraud"].sum()),
        known_genuine=len(flagged.filter(pl.col("verdict") == FraudLabel.Verdict.GENUINE.value)),
        figures=measure(flags, frauds),
        by_threshold={
            each: measure(evaluator.flags(SymbolicRule(rule.condition, each)), frauds) for each in THRESHOLDS
        },
        examples=dict(flagged.select("id", "verdict").head(EXAMPLES).iter_rows()),
        missed=rows["id"].filter(frauds & ~flags).head(200).to_list(),
    )
