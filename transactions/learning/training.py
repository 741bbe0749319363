"""Training a candidate classifier on a dataset.

It is fitted twice. A validation model is fitted on the training split and measured on the test split. The stored model
is then fitted on every row.
"""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import polars as pl
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from core.db import bulk
from core.db.batched_writes import Atomic
from core.errors import InputError
from ml import metrics, validation
from ml.features.groups import FEATURE_VERSION, GROUPS
from ml.pnn.classifier import Classifier
from ml.starter import starter_rows
from transactions.learning.datasets import dataset_rows
from transactions.learning.merged_categories import in_current_categories
from transactions.learning.models import Dataset, HeldOut, ModelVersion
from transactions.learning.pools.imports import pools_for, with_pooled_rows
from transactions.learning.versions import store_version
from transactions.ledger.models import Category

Progress = Callable[[float, str], object]
MAX_TEST_JUDGEMENTS = 20_000
MIN_TEST_JUDGEMENTS = 10


def with_starter_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Add the simulated starter rows, so that the model still covers whatever people have not yet labelled."""
    simulated = in_current_categories(starter_rows())
    shared = [name for name in simulated.columns if name in rows.columns]
    return pl.concat([simulated.select(shared), rows.select(shared)], how="vertical_relaxed")


def train(
    dataset: Dataset,
    *,
    by: User | None,
    groups: Collection[str] = GROUPS,
    seed: int = 0,
    progress: Progress = lambda share, step: None,
    atomic: Atomic = transaction.atomic,
) -> ModelVersion:
    """Train and store a candidate version. It does not go live."""
    progress(0, "Reading the dataset")
    rows = in_current_categories(dataset_rows(dataset))
    pools = pools_for(sample=dataset.is_sample)
    if rows.is_empty() and not pools:
        raise InputError(f"{dataset} has no labels left in the categories that are in use.")
    directions = dict(Category.objects.active().values_list("code", "direction"))
    fit = partial(Classifier.fit, directions=directions, groups=groups, seed=seed, device=settings.DEVICE)

    training, test_rows = validation.split(rows) if len(rows) else (rows, rows)
    held_out = None
    if validation.count_judgements(test_rows) >= MIN_TEST_JUDGEMENTS:
        validation_model = fit(
            with_starter_rows(with_pooled_rows(training, pools)),
            progress=lambda done, _: progress(done / 2, "Validating"),
        )
        held_out = _predict_test_rows(
            validation_model, validation.sample_judgements(test_rows, MAX_TEST_JUDGEMENTS), training, rows
        )
        del validation_model
    classifier = fit(
        with_starter_rows(with_pooled_rows(rows, pools)),
        progress=lambda done, _: progress(0.5 + done / 2, "Learning from every row"),
    )

    data = classifier.to_bytes()
    fields = {
        "settings": {"groups": list(classifier.groups), "seed": seed, "feature_version": FEATURE_VERSION}
        | ({"pools": [pool.pk for pool in pools]} if pools else {}),
        "metrics": {} if held_out is None else _test_metrics(held_out),
    }
    with atomic():
        if not Dataset.objects.select_for_update().filter(pk=dataset.pk, sha256=dataset.sha256):
            raise InputError(f"{dataset} was discarded, or a customer was erased from it, during training. Try again.")
        version = store_version(
            ModelVersion.Kind.CLASSIFIER, data, by=by, dataset=dataset, is_sample=dataset.is_sample, **fields
        )
        if held_out is not None:
            bulk.insert(HeldOut, held_out.with_columns(version_id=version.pk))
    return version


def _predict_test_rows(
    validation_model: Classifier, test_rows: pl.DataFrame, own: pl.DataFrame, history: pl.DataFrame
) -> pl.DataFrame:
    prediction = validation_model.predict(test_rows, own=own, history=history)
    tested = test_rows.select(
        "customer_id", "fingerprint", "judgement", "new_customer", "category", transaction_id="id"
    )
    return tested.with_columns(
        predicted=prediction.category, confidence=prediction.confidence, unfamiliar=prediction.unfamiliar
    )


def _test_metrics(held_out: pl.DataFrame) -> dict[str, Any]:
    def of(rows: pl.DataFrame) -> dict[str, Any]:
        accuracy = metrics.accuracy(rows["category"], rows["predicted"], weights=rows["weight"])
        return {"rows": validation.count_judgements(rows), "accuracy": accuracy}

    held_out = held_out.with_columns(validation.WEIGHT)
    return metrics.summary(*held_out.select("category", "predicted", "confidence"), weights=held_out["weight"]) | {
        "new_customers": of(held_out.filter("new_customer")),
        "later_rows": of(held_out.filter(~pl.col("new_customer"))),
    }
