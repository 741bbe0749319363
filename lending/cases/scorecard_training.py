"""Fitting a scorecard to the loans whose outcomes are known, and measuring scorecards on them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np
from django.conf import settings
from django.db.models import QuerySet

from lending.cases.assessments import calculate_case, stored_features
from lending.cases.models import Case
from lending.cashflow.missing_data import MissingKind
from lending.cashflow.trends import Floats
from lending.policy.scorecards import live_scorecard_in, scorecard_of
from lending.scoring.calculation import CaseCalculation
from lending.scoring.features import FEATURES, compute_features
from lending.scoring.fit_scorecard import Outcomes, auc, fit_scorecard
from lending.scoring.scorecard import DEFAULT_SCORECARD, Scorecard


class PastLoans(NamedTuple):
    cases: list[int]
    features: dict[str, Floats]
    defaulted: Outcomes
    left_out: int
    currency: str

    def auc(self, scorecard: Scorecard) -> float:
        return auc(self.defaulted, scorecard.score(self.features))


def loans_with_outcomes(*, sample: bool) -> QuerySet[Case]:
    return Case.objects.with_outcome().filter(customer__is_sample=sample)


def as_at_application(case: Case) -> CaseCalculation:
    """Calculate the loan on its approved terms, using only rows from before the application.

    This changes `case.period_end` without saving it.
    """
    eve = case.applied_on - timedelta(days=1)
    case.period_end = min(case.period_end or eve, eve)
    calculation = calculate_case(case)
    # Which other loans are still owed today says how they ended, and that was not known at the time.
    return replace(calculation, request=replace(calculation.request, commitments=()))


def _measure(case: Case) -> tuple[dict[str, Floats], str] | None:
    """The loan's features and currency."""
    if case.is_summary:
        return stored_features(case), case.effective_currency
    calculation = as_at_application(case)
    lacks = {shortfall.lack for shortfall in calculation.analysis.shortfalls}
    if lacks & {MissingKind.NO_ROWS, MissingKind.CURRENCIES}:
        return None
    return compute_features(calculation.assessment.history), Case.currency_meant_by(calculation.analysis.currency)


def measure_past_loans(*, sample: bool, progress: Callable[[float], None] = lambda _: None) -> PastLoans:
    """Some features are amounts, so only loans in the commonest currency count, and only those with earlier rows."""
    cases = list(loans_with_outcomes(sample=sample).select_related("customer").order_by("pk"))
    total = len(cases)
    by_currency: dict[str, dict[int, tuple[Mapping[str, Floats], bool]]] = {settings.CURRENCY: {}}
    for done, case in enumerate(cases):
        progress(done / total)
        if found := _measure(case):
            values, currency = found
            by_currency.setdefault(currency, {})[case.pk] = values, case.outcome == Case.Outcome.DEFAULTED
    currency, measured = max(by_currency.items(), key=lambda item: len(item[1]))
    features = {name: np.array([values[name] for values, _ in measured.values()], dtype=float) for name in FEATURES}
    defaulted = np.array([bad for _, bad in measured.values()], dtype=bool)
    return PastLoans(list(measured), features, defaulted, left_out=total - len(measured), currency=currency)


def train_scorecard(loans: PastLoans, *, sample: bool) -> tuple[Scorecard, dict[str, Any]]:
    """Return a fitted scorecard and the fields of its model version. The `auc` metric is cross-validated."""
    fit = fit_scorecard(loans.features, loans.defaulted)
    live = live_scorecard_in([loans.currency], sample=sample)
    metrics = {
        "auc": auc(loans.defaulted, fit.held_out),
        "default_points_auc": loans.auc(DEFAULT_SCORECARD),
        "live_auc": loans.auc(scorecard_of(live)),
        "live_version": live and live.pk,
        "loans": len(loans.cases),
        "defaults": int(loans.defaulted.sum()),
        "left_out": loans.left_out,
    }
    chosen = {
        "shrinkage": fit.shrinkage,
        "features": list(fit.scorecard.curves),
        "cases": loans.cases,
        "currency": loans.currency,
    }
    return fit.scorecard, {"metrics": metrics, "settings": chosen, "is_sample": sample}
