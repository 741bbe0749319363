"""What an analyst should do next with a case that is being worked on."""

from typing import NamedTuple

from django.urls import reverse

from lending.cases.models import Case
from lending.scoring.calculation import CaseCalculation
from lending.scoring.policy import Recommendation
from lending.scoring.rules import UNKNOWN


class NextStep(NamedTuple):
    """`url` is empty for a step that is taken on the same page, or away from the site."""

    words: str
    url: str = ""


def next_steps(case: Case, calculation: CaseCalculation) -> list[NextStep]:
    """Missing data comes before holds, and holds before doubtful rows, since each can undo the work on the next."""

    def page(words: str, name: str) -> NextStep:
        return NextStep(words, reverse(f"cases:{name}", args=[case.pk]))

    assessment, shortfalls = calculation.assessment, calculation.analysis.shortfalls
    if shortfalls:
        return [NextStep(f"Ask the customer for: {shortfalls[0].ask_for}.")]
    if not case.amount:
        return [page("Enter the amount asked for", "edit")]
    untested = [result for result in assessment.rules if result.truth == UNKNOWN and result.outcome == "refer"]
    if assessment.holds:
        first = NextStep("Look into each hold, and clear it or decide with it standing.")
    elif not calculation.certainty.safe_to_stop:
        first = page("Check the doubtful payers", "review")
    elif untested:
        unknown = next((name for name, value in untested[0].values.items() if value is None), "what a rule reads")
        first = NextStep(f"Find out {unknown}, or decide with a reason.")
    else:
        first = page("Record a decision", "decide")
    if assessment.on_the_numbers == Recommendation.APPROVE:
        return [first]
    return [first, page("See the best offer", "offer")]
