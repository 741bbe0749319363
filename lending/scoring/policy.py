"""A lender's rules for turning figures and a score into a recommendation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lending.cashflow.loans import Standards
from lending.cashflow.trends import Floats
from lending.scoring.facts import under_standards
from lending.scoring.products import GRADES, Product
from lending.scoring.rules import MET, NOT_MET, PolicyRule, RuleAction

# How release 0.1.0 worked, and so what a policy that it stored means.
EARLIER_DEFAULTS = {"deduct_all_drawings": True, "every_lender_stacks": True}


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
    days_to_decide: int = 2
    ask_protected_attributes: bool = False
    lender_name: str = ""
    lender_contact: str = ""
    rules: tuple[PolicyRule, ...] = ()
    products: tuple[Product, ...] = ()

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        rules = tuple(PolicyRule(**rule) for rule in stored.get("rules", ()))
        products = tuple(Product(**product) for product in stored.get("products", ()))
        settings: dict[str, Any] = {**EARLIER_DEFAULTS, **stored, "rules": rules, "products": products}
        return cls(**settings)

    def product(self, name: str) -> Product | None:
        return next((product for product in self.products if product.name == name), None)

    def for_product(self, name: str) -> Self:
        """The policy as it applies to a case that asks for this product, or for none."""
        rules = tuple(rule for rule in self.rules if rule.product in ("", name))
        if (product := self.product(name)) is None:
            return replace(self, rules=rules)
        return replace(
            self,
            rules=(*product.limits, *rules),
            cover_floor=product.cover_floor or self.cover_floor,
            most_lenders=self.most_lenders if product.most_lenders is None else product.most_lenders,
        )

    def grade(self, score: float) -> str:
        return str(self.grades(np.array(score)))

    def grades(self, score: Floats) -> NDArray[np.str_]:
        floors = self.grade_a_from, self.grade_b_from, self.approve_from, self.decline_below
        return np.select([score >= floor for floor in floors], list(GRADES[:-1]), GRADES[-1])

    def with_verdict_facts(self, table: pl.DataFrame, score: Floats) -> pl.DataFrame:
        """Complete a table of facts with those that depend on the policy, and each row's `score`, which may be NaN."""
        score = np.atleast_1d(score).round(1)
        graded = under_standards(table, self).with_columns(score=pl.Series(score, nan_to_null=True))
        return graded.with_columns(grade=pl.when(pl.col("score").is_not_null()).then(pl.Series(self.grades(score))))

    def apply_rules(self, verdicts: NDArray[np.str_], table: pl.DataFrame) -> NDArray[np.str_]:
        """Rules can only make a recommendation worse. One that cannot be tested refers."""
        declined, referred = verdicts == Recommendation.DECLINE, verdicts == Recommendation.REFER
        for rule in self.rules:
            if rule.then != RuleAction.FLAG:
                truths = rule.test(table)
                declined = declined | ((truths == MET) & (rule.then == RuleAction.DECLINE))
                referred = referred | (truths != NOT_MET)
        return np.select([declined, referred], [Recommendation.DECLINE, Recommendation.REFER], Recommendation.APPROVE)

    def recommend(self, *, score: Floats, cover: Floats, lenders: Floats) -> NDArray[np.str_]:
        """Recommend from the score, cover and lenders. The caller deals with rules, holds and missing data."""
        score = score.round(1)
        fails = (cover < self.cover_floor) | (score < self.decline_below) | (lenders > self.most_lenders)
        passes = (score >= self.approve_from) & ~np.isnan(cover)
        return np.select([fails, passes], [Recommendation.DECLINE, Recommendation.APPROVE], Recommendation.REFER)
