"""Trains a challenger on the install's own labels, and measures it on rows that it did not learn from."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from casemanager.governance.models import Limits
from core.errors import InputError
from lending.cases.customer_groups import with_group_columns
from lending.cases.models import Case
from lending.cases.scorecard_training import measure_past_loans
from lending.policy.models import PolicyVersion
from lending.scoring.challenger import MONOTONE, feature_table, log_odds_at
from lending.scoring.fit_scorecard import auc, fit_scorecard
from ml.boosting.fair_training import measurable_groups, odds_gap, refit_fairly
from ml.boosting.model import BoostedModel
from ml.boosting.training import BoostedFit, fit_boosted, stratified_folds
from ml.symbolic.evaluator import Evaluator, Flags, Floats
from ml.symbolic.results import MIN_LABELS, measure
from ml.symbolic.signals import SIGNALS
from transactions.alerts import rulesets
from transactions.alerts.challenger import FOLD, HELD_OUT
from transactions.alerts.models import Alert
from transactions.alerts.rule_features import labelled_features
from transactions.alerts.rule_search import MAX_ROWS, NOT_SEARCHED

Progress = Callable[[float, str], None]
PLAIN, FAIR = "Boosted trees", "Boosted trees, under the constraint"


class TrainedChallenger(NamedTuple):
    model: BoostedModel
    metrics: dict[str, Any]
    settings: dict[str, Any]


def train_fraud_challenger(*, sample: bool, fair_by: str, progress: Progress) -> TrainedChallenger:
    """As in a rule search, unlabelled rows count as genuine unless their alert is open."""
    progress(0, "Reading the transactions")
    rows = labelled_features(sample=sample, max_rows=MAX_ROWS).filter(
        pl.col("alert").ne_missing(Alert.Status.OPEN.value)
    )
    learned, unseen = rows.filter(~HELD_OUT), rows.filter(HELD_OUT)
    labels, answers = learned["fraud"].to_numpy(), unseen["fraud"].to_numpy()
    folds = learned.select(FOLD).to_series().to_numpy()
    if min(labels.sum(), (~labels).sum()) < MIN_LABELS or len(np.unique(folds[labels])) < 2:
        raise InputError(
            f"A challenger needs {MIN_LABELS} rows marked as fraud and {MIN_LABELS} others, from several weeks, "
            f"besides the quarter kept for testing. There are {labels.sum():,} and {(~labels).sum():,}."
        )
    groups = _groups(rows, fair_by, rows["fraud"].to_numpy(), sample=sample)
    is_unseen = rows.select(HELD_OUT).to_series()

    progress(0.2, "Growing trees")
    fit = fit_boosted(learned.select(name for name in SIGNALS if name not in NOT_SEARCHED), labels, folds=folds)
    models = _models(fit, groups.filter(~is_unseen))
    rules, evaluator = rulesets.rules_of(rulesets.live_rules(sample=sample)), Evaluator(unseen)
    flags = {"The live rules": np.any([np.zeros_like(answers), *map(evaluator.flags, rules.values())], axis=0)}
    flags |= {name: model.flags(unseen) for name, model in models.items()}
    results = [
        _result(name, measure(found, answers).f1 if answers.any() else None, found, answers, groups.filter(is_unseen))
        for name, found in flags.items()
    ]
    metrics = {"results": results, "rows": len(learned), "frauds": int(labels.sum()), "tested": int(answers.sum())}
    return _trained(models, metrics, {"fair_by": fair_by, "last_row": rows["id"].max()})


def train_credit_challenger(*, sample: bool, fair_by: str, progress: Progress) -> TrainedChallenger:
    """Loans are few, so it learns from them all. Its figures are from repeating the whole fit without each fold."""
    loans = measure_past_loans(sample=sample, progress=lambda done: progress(done / 3, "Measuring loans"))
    table, defaulted = feature_table(loans.features), loans.defaulted
    scorecard = fit_scorecard(loans.features, defaulted)
    owners = dict(Case.objects.with_outcome().values_list("pk", "customer"))
    customers = pl.DataFrame({"customer_id": [owners.get(case) for case in loans.cases]})
    groups = _groups(customers, fair_by, defaulted, sample=sample)
    threshold = float(log_odds_at(PolicyVersion.objects.in_force().policy.approve_from))

    def fit_to(known: Flags) -> dict[str, BoostedModel]:
        fit = fit_boosted(table.filter(known), defaulted[known], monotone=MONOTONE, threshold=threshold)
        return _models(fit, groups.filter(known))

    folds = stratified_folds(defaulted)
    risks: dict[str, Floats] = {"A fitted scorecard": log_odds_at(scorecard.held_out)}
    for fold in (numbers := np.unique(folds)):
        progress((1 + 2 * fold / len(numbers)) / 3, "Growing trees")
        for name, model in fit_to(folds != fold).items():
            risks.setdefault(name, np.zeros(len(folds)))[folds == fold] = model.log_odds(table.filter(folds == fold))
    results = [
        _result(name, auc(defaulted, -risk), risk > threshold, defaulted, groups) for name, risk in risks.items()
    ]
    metrics = {"results": results, "auc": results[-1]["accuracy"], "loans": len(table)}
    metrics["defaults"] = metrics["tested"] = int(defaulted.sum())
    chosen = {"fair_by": fair_by, "cases": loans.cases, "currency": loans.currency}
    return _trained(fit_to(np.ones_like(defaulted)), metrics, chosen)


def _groups(rows: pl.DataFrame, attribute: str, labels: Flags, *, sample: bool) -> pl.Series:
    """The group of each row's customer. All are null if no attribute is named."""
    known = with_group_columns(rows.select("customer_id"), sample=sample)
    groups = known.get_column(attribute, default=pl.repeat(None, len(rows), dtype=pl.String, eager=True))
    return measurable_groups(groups, labels) if attribute else groups


def _models(fit: BoostedFit, groups: pl.Series) -> dict[str, BoostedModel]:
    """The models to measure. The last is the one to keep."""
    if not groups.count():
        return {PLAIN: fit.model}
    return {PLAIN: fit.model, FAIR: refit_fairly(fit, groups, limit=Limits.in_force().share("fairness"))}


def _result(name: str, accuracy: float | None, flags: Flags, labels: Flags, groups: pl.Series) -> dict[str, Any]:
    return {"name": name, "accuracy": accuracy, "gap": odds_gap(flags, labels, groups) if groups.count() else None}


def _trained(models: dict[str, BoostedModel], metrics: dict[str, Any], settings: dict[str, Any]) -> TrainedChallenger:
    model = models.get(FAIR, models[PLAIN])
    if FAIR in models:
        settings["fairness_limit"] = Limits.in_force().share("fairness")
    return TrainedChallenger(model, metrics | {"importance": model.importance()}, settings)
