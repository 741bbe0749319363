"""The contents of a decline letter, taken from the decision's stored result."""

from typing import NamedTuple

from core.errors import InputError
from lending.cases.models import Decision
from lending.policy.models import PolicyVersion
from lending.scoring.policy import Recommendation

# An analyst's own reason may speak of fraud, or of another customer, so it never goes into a letter.
UNSPECIFIC_REASON = "Taken as a whole, the application did not meet our lending criteria."
SUPERSEDED = {
    Decision.State.OVERTURNED: "This decision was overturned on appeal, and no longer stands.",
    Decision.State.REPLACED: "This decision was replaced by the decision on its appeal.",
}


class Letter(NamedTuple):
    lender_name: str
    lender_contact: str
    reasons: list[str]
    smallest_change: str
    smaller_loan: str
    ask_for: list[str]
    superseded: str  # Why it no longer stands, or "" if it does.


def letter(decision: Decision) -> Letter:
    """Build a decline letter. A case with a hold gets no remedies, since no smaller loan would have passed either."""
    if not decision.has_letter:
        raise InputError("Only a decline that has come into force has a letter.")
    assessment = decision.result["assessment"]
    failed = assessment["on_the_numbers"] != Recommendation.APPROVE
    remedies = [] if assessment["holds"] else assessment["remedies"]
    policy = PolicyVersion.objects.in_force().policy  # Even an old letter shows the current contact details.
    return Letter(
        lender_name=policy.lender_name,
        lender_contact=policy.lender_contact,
        reasons=(failed and assessment["weaknesses"]) or [UNSPECIFIC_REASON],
        smallest_change=remedies[0]["words"] if remedies else "",
        smaller_loan=next((remedy["words"] for remedy in remedies[1:] if remedy["change"] == "amount"), ""),
        ask_for=decision.result["figures"]["ask_for"],
        superseded=SUPERSEDED.get(decision.state, ""),
    )
