"""Finding the confidence threshold above which predictions are accepted without review."""

from typing import NamedTuple

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from core.audit.trail import record
from core.db import bulk
from ml import metrics
from ml.validation import WEIGHT, count_judgements
from transactions.learning.held_out import held_out_predictions
from transactions.learning.models import ModelVersion
from transactions.ledger.categories import category_merges
from transactions.ledger.judgements import judgement_column
from transactions.ledger.models import FirstReview, Transaction
from transactions.review.models import AcceptPolicy

LATEST_REVIEWS = 100_000
THRESHOLDS_TRIED = 100


class ThresholdEstimate(NamedTuple):
    """Of `labels` held-out judgements, `accepted` had a confidence of at least `threshold`, and `right` were correct.

    A judgement counts in part where only some of its rows did.
    """

    labels: int
    threshold: float | None = None
    accepted: int = 0
    right: int = 0

    @property
    def coverage(self) -> float:
        return self.accepted / max(self.labels, 1)

    @property
    def interval(self) -> metrics.Interval:
        return metrics.wilson_interval(self.right, self.accepted)


def target_precision() -> float | None:
    return AcceptPolicy.objects.order_by("pk").values_list("precision", flat=True).last()


def live_classifiers() -> QuerySet[ModelVersion]:
    return ModelVersion.objects.filter(kind=ModelVersion.Kind.CLASSIFIER, status=ModelVersion.Status.LIVE)


def find_threshold(labels: pl.DataFrame, precision: float) -> ThresholdEstimate:
    """The lowest threshold at which the lower bound of the 95% interval on precision reaches `precision`.

    The observed precision would be optimistic, because the threshold is selected on the same labels.
    """
    judgements, familiar = count_judgements(labels), labels.with_columns(WEIGHT).filter(~pl.col("unfamiliar"))
    weights = familiar["weight"]
    curve = metrics.coverage(familiar["category"] == familiar["predicted"], familiar["confidence"], weights=weights)
    points = [*zip(*curve, strict=True)][::-1]
    for threshold, share, observed in points[:: len(points) // THRESHOLDS_TRIED + 1]:
        accepted = share * weights.sum()
        if metrics.wilson_interval(observed * accepted, accepted).low >= precision:
            return ThresholdEstimate(judgements, float(threshold), round(accepted), round(observed * accepted))
    return ThresholdEstimate(judgements)


def held_out_labels(version: ModelVersion) -> pl.DataFrame:
    """Labels that `version` was not trained on, each with its `judgement` and the version's prediction.

    The starter model has no test split, so its predictions on real rows at their first review are used.
    """
    return _first_reviews(version) if version.is_starter else held_out_predictions(version)


@transaction.atomic
def set_thresholds(*, by: User | None) -> bool:
    """Recompute the threshold of each version that is live or already has one, and return whether any changed."""
    precision, changed = target_precision(), False
    for version in live_classifiers() | ModelVersion.objects.filter(accept_threshold__isnull=False):
        estimate = ThresholdEstimate(0) if precision is None else find_threshold(held_out_labels(version), precision)
        if estimate.threshold != version.accept_threshold:
            ModelVersion.objects.filter(pk=version.pk).update(accept_threshold=estimate.threshold)
            record("accept.threshold", version, by=by, precision=precision, **estimate._asdict())
            changed = True
    return changed


def _first_reviews(version: ModelVersion) -> pl.DataFrame:
    reviews = FirstReview.objects.filter(model_version_id=version.pk, transaction__customer__is_sample=False)
    latest = FirstReview.objects.order_by("-pk").values("pk")[:LATEST_REVIEWS]
    reviews = reviews.filter(pk__in=latest)
    rows = bulk.load(
        reviews.order_by("pk"),
        "confidence",
        id="transaction_id",
        predicted="predicted_id",
        category="transaction__category",
        unfamiliar="transaction__unfamiliar",
    )
    # Otherwise one wording, repeated in a file, could prove a threshold for every row.
    judgement = judgement_column(Transaction.objects.filter(pk__in=reviews.values("pk")), merge_imported_repeats=True)
    return rows.with_columns(judgement, pl.col("predicted").replace(category_merges()))
