"""Why a case was declined, in words that are the same for every case and so can be counted."""

from collections.abc import Mapping
from typing import Any

MAX_LENGTH = 300
NOT_SCORED = "The statements were not enough to score it."
HELD = "A hold had not been cleared."
JUDGEMENT = "The analyst's own judgement."


def decline_reasons(assessment: Mapping[str, Any]) -> list[str]:
    """From a decision's stored assessment: those of the letter, and those that an applicant is not told."""
    reasons = []
    if assessment["on_the_numbers"] != "approve":
        rules = assessment.get("rules", ())  # Release 0.1.0 had none.
        reasons += [one["reason"] or f"Rule: {one['when']}" for one in rules if one["outcome"] == "decline"]
        # Without a score, the weaknesses name this customer's accounts and dates.
        reasons += [NOT_SCORED] if assessment["score"] is None else assessment["weaknesses"]
    if assessment["holds"]:
        reasons.append(HELD)
    return list(dict.fromkeys(reason[:MAX_LENGTH] for reason in reasons)) or [JUDGEMENT]
