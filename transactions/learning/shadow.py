"""Shadow mode: a candidate classifies new imports beside the live model, without affecting any category."""

from typing import Any

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, F, Q

from core.audit.trail import record
from core.db import bulk
from core.db.batched_writes import Atomic, write_in_batches
from core.errors import InputError
from transactions.learning.classify import load_customer_context
from transactions.learning.live import classifier_of
from transactions.learning.models import ModelVersion, ShadowPrediction
from transactions.learning.reclassify import customer_batches
from transactions.learning.versions import lock_versions
from transactions.ledger.models import Transaction


@transaction.atomic
def set_shadow(version: ModelVersion, *, on: bool, by: User) -> None:
    """One version at a time runs in shadow, since each costs as much as the live model does."""
    lock_versions()
    version.refresh_from_db()
    if on and (version.is_live or not version.is_classifier):
        raise InputError("Only a classifier that is not live can run in shadow.")
    if on:
        ModelVersion.objects.filter(is_sample=version.is_sample, in_shadow=True).update(in_shadow=False)
    version.in_shadow = on
    version.save(update_fields=["in_shadow"])
    record("model.shadow", version, by=by, on=on)


def run_shadows(statements: list[int], *, atomic: Atomic) -> None:
    for version in ModelVersion.objects.filter(in_shadow=True):
        new = Transaction.objects.ready().unreviewed().filter(statement__in=statements)
        new = new.filter(customer__is_sample=version.is_sample)
        for batch in customer_batches(bulk.load(new, "id", "customer_id", is_sample="customer__is_sample")):
            own, history = load_customer_context(batch["customer_id"].unique().to_list(), "predicted_id")
            rows = history.join(batch, on="id", how="semi").filter(pl.col("label_id").is_null())
            prediction = classifier_of(version).predict(rows, own=own, history=history)
            predictions = rows.select(transaction_id="id", live_predicted="predicted_id").with_columns(
                version_id=version.pk, predicted=prediction.category, confidence=prediction.confidence
            )
            write_in_batches(
                predictions, lambda part: bulk.insert(ShadowPrediction, part, skip_existing=True), atomic=atomic
            )


def shadow_metrics(version: ModelVersion) -> dict[str, Any]:
    """Count agreements with the live model, and each model's correct predictions on rows labelled since."""
    reviewed, label = Q(transaction__source=Transaction.Source.PERSON), F("transaction__category")
    counts = version.shadow.aggregate(rows=Count("pk"), agreed=Count("pk", filter=Q(predicted=F("live_predicted"))))
    return counts | version.shadow.filter(reviewed).aggregate(
        reviewed=Count("pk"),
        right=Count("pk", filter=Q(predicted=label)),
        live_right=Count("pk", filter=Q(live_predicted=label)),
    )
