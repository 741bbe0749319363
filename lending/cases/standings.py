"""How a case stands, in the few terms that show whether it has changed while a decision waited."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

from lending.scoring.calculation import CaseCalculation
from lending.scoring.policy import Recommendation

BEST_FIRST = list(Recommendation)
# A correction elsewhere can move a score by a fraction of a point, which is no reason to decide again.
MIN_SCORE_FALL = 1.0


@dataclass(frozen=True)
class CaseStanding:
    """`holds` maps each hold's reason to its causes. `findings` are the policy's reasons for `on_the_numbers`.

    `failed_rules` are the lender's own rules that refer or decline the case.
    """

    on_the_numbers: str
    score: float | None
    cover: float | None
    findings: list[str]
    holds: dict[str, list[str]]
    failed_rules: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, calculation: CaseCalculation) -> Self:
        assessment = calculation.assessment
        holds: dict[str, list[str]] = {}
        for hold in assessment.holds:
            holds.setdefault(hold.reason, []).extend(hold.causes or [hold.key])
        cover = calculation.analysis.value("debt_service_cover")
        failed = [str(result.rule) for result in assessment.rules if result.outcome in BEST_FIRST]
        return cls(assessment.on_the_numbers.value, assessment.score, cover, assessment.findings, holds, failed)

    @property
    def passes(self) -> bool:
        return self.on_the_numbers == Recommendation.APPROVE and not self.holds

    @property
    def obstacles(self) -> list[str]:
        """Why it does not pass."""
        if self.on_the_numbers == Recommendation.APPROVE:
            return list(self.holds)
        return [*self.holds, f"The numbers say to {self.on_the_numbers}.", *self.findings]

    def worse_than(self, earlier: Self) -> Iterator[str]:
        """Each way in which the case is weaker than at `earlier`. Numbers that still pass count as no weaker."""
        known = {cause for causes in earlier.holds.values() for cause in causes}
        yield from (f"A new hold: {reason}" for reason, causes in self.holds.items() if not known.issuperset(causes))
        if self._rank > earlier._rank:
            yield self._new_numbers(earlier)
        elif self.on_the_numbers != Recommendation.APPROVE:
            yield from (f"It now fails “{rule}”." for rule in self.failed_rules if rule not in earlier.failed_rules)
            yield from _fall("Cover", earlier.cover, self.cover, least=0.01)
            yield from _fall("The score", earlier.score, self.score, least=MIN_SCORE_FALL)

    def better_than(self, earlier: Self) -> Iterator[str]:
        if self._rank < earlier._rank:
            yield self._new_numbers(earlier)

    @property
    def _rank(self) -> int:
        return BEST_FIRST.index(Recommendation(self.on_the_numbers))

    def _new_numbers(self, earlier: Self) -> str:
        change = f"The numbers said to {earlier.on_the_numbers}, and now say to {self.on_the_numbers}."
        if earlier.cover is not None and earlier.cover != self.cover:
            change += f" Cover was {earlier.cover:.2f}."
        return " ".join([change, *self.findings])


def _fall(title: str, before: float | None, after: float | None, *, least: float) -> Iterator[str]:
    if before is None:
        return
    if after is None:
        yield f"{title} was {before:g}, and is no longer known."
    elif round(before - after, 2) >= least:
        yield f"{title} has fallen from {before:g} to {after:g}."
