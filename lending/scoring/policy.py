"""A lender's rules for turning figures and a score into a recommendation."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from lending.cashflow.loans import Standards
from lending.cashflow.trends import Floats


class Recommendation(StrEnum):
    APPROVE = "approve"
    REFER = "refer"
    DECLINE = "decline"


@dataclass(frozen=True)
class Policy(Standards):
    """`material_share` is the share of revenue that must pass to or from a missing account before it holds up a case.

    An approval of more than `second_analyst_above` cents needs a second person. `one_person_lender` waives every
    second signature for as long as there is only one analyst. Letters to applicants are headed with `lender_name` and
    `lender_contact`.
    """

    approve_from: float = 60
    decline_below: float = 45
    grade_a_from: float = 85
    grade_b_from: float = 72
    most_lenders: int = 2
    material_share: float = 0.05
    second_analyst_above: int = 150_000_00
    one_person_lender: bool = False
    lender_name: str = ""
    lender_contact: str = ""

    def grade(self, score: float) -> str:
        floors = {"A": self.grade_a_from, "B": self.grade_b_from, "C": self.approve_from, "D": self.decline_below}
        return next((grade for grade, floor in floors.items() if score >= floor), "E")

    def recommend(self, *, score: Floats, cover: Floats, lenders: Floats) -> NDArray[np.str_]:
        """Recommend from the score, cover and number of lenders. The caller deals with holds and missing data."""
        score = score.round(1)
        fails = (cover < self.cover_floor) | (score < self.decline_below) | (lenders > self.most_lenders)
        passes = (score >= self.approve_from) & ~np.isnan(cover)
        return np.select([fails, passes], [Recommendation.DECLINE, Recommendation.APPROVE], Recommendation.REFER)
