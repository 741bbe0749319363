"""What a rule would have flagged among the stored transactions."""

from dataclasses import dataclass

import polars as pl

from ml.symbolic.evaluator import Evaluator
from ml.symbolic.results import Figures, measure
from ml.symbolic.tree import Rule
from transactions.alerts.history import labelled_features
from transactions.alerts.models import Mark

# A person is waiting for the answer.
MOST_ROWS = 100_000
EXAMPLES = 25
THRESHOLDS = [step / 20 for step in range(1, 20)]


@dataclass(frozen=True)
class Trial:
    rows: int
    frauds: int
    flagged: int
    caught: int
    known_genuine: int
    figures: Figures
    by_threshold: dict[float, Figures]
    examples: dict[int, str | None]
    missed: list[int]

    @property
    def unlabelled(self) -> int:
        return self.flagged - self.caught - self.known_genuine


def try_rule(rule: Rule, *, sample: bool) -> Trial:
    """`examples` gives the verdict of the flagged rows nearest to the threshold, which moving it would change first."""
    rows = labelled_features(sample=sample, most_rows=MOST_ROWS)
    evaluator, frauds = Evaluator(rows), rows["fraud"].to_numpy()
    flags = evaluator.flags(rule)
    flagged = rows.with_columns(score=evaluator.scores(rule)).filter(flags).sort("score", "id")
    return Trial(
        rows=len(rows),
        frauds=int(frauds.sum()),
        flagged=len(flagged),
        caught=int(flagged["fraud"].sum()),
        known_genuine=len(flagged.filter(pl.col("verdict") == Mark.Verdict.GENUINE.value)),
        figures=measure(flags, frauds),
        by_threshold={each: measure(evaluator.flags(Rule(rule.condition, each)), frauds) for each in THRESHOLDS},
        examples=dict(flagged.select("id", "verdict").head(EXAMPLES).iter_rows()),
        missed=rows["id"].filter(frauds & ~flags).head(200).to_list(),
    )
