"""Comparing classifiers on labelled rows that none of them was trained on."""

from collections.abc import Sequence
from math import ceil
from typing import Any, NamedTuple

import polars as pl

from core.errors import InputError
from ml import metrics
from ml.validation import MIN_TEST_SIZE, WEIGHT, count_judgements, one_per_judgement, sample_judgements
from transactions.learning.datasets import dataset_rows, with_imported_rows
from transactions.learning.held_out import held_out_predictions
from transactions.learning.labelled_rows import labelled_rows
from transactions.learning.live import classifier_of
from transactions.learning.models import Comparison, ModelVersion

MAX_JUDGEMENTS, MAX_LISTED = 20_000, 300
KEY = ["customer_id", "fingerprint"]


class HeldOutPredictions(NamedTuple):
    """Labelled `rows`, and for each version an aligned frame of `predicted`, `confidence` and `from_validation`."""

    rows: pl.DataFrame
    predictions: list[pl.DataFrame]


def predict_held_out(*versions: ModelVersion, sample: bool, among: Sequence[ModelVersion] = ()) -> HeldOutPredictions:
    """Predict with each version on a shared test set, in which each judgement's rows share a `weight` of one.

    A row qualifies if, for every version, it is outside the training dataset or was held out during validation. For a
    held-out row, the stored prediction of the validation model is used. The versions in `among` restrict the test set
    in the same way, but make no predictions.
    """
    all_versions = [*versions, *(other for other in among if other not in versions)]
    datasets = {version.dataset for version in all_versions if version.dataset and version.dataset.is_sample == sample}
    labelled = with_imported_rows(datasets, labelled_rows(sample=sample))
    rows, validations = labelled, []
    for version in all_versions:
        validations.append(held_out_predictions(version).unique(KEY, keep="first"))
        if version.dataset:
            in_training = pl.col("fingerprint").is_in(dataset_rows(version.dataset)["fingerprint"].implode())
            # Training on one row of a judgement leaks the label of the rest.
            unseen = rows.join(labelled.filter(in_training), on="judgement", how="anti")
            rows = pl.concat(
                [unseen, rows.filter(in_training).join(validations[-1], on=KEY, how="semi", nulls_equal=True)]
            )
    own = _usable_own_labels(labelled, rows, pl.concat(validations))
    rows = sample_judgements(rows, MAX_JUDGEMENTS).with_columns(WEIGHT)
    history = labelled.join(rows, on="customer", how="semi")
    pairs = zip(versions, validations, strict=False)
    return HeldOutPredictions(
        rows, [_predictions(version, validation, rows, own, history) for version, validation in pairs]
    )


def _usable_own_labels(labelled: pl.DataFrame, test_rows: pl.DataFrame, validated: pl.DataFrame) -> pl.DataFrame:
    """The customers' labels that may be used as context: none being tested, and none hidden during validation."""
    hidden = test_rows.join(validated, on=KEY, nulls_equal=True).group_by("customer")
    own = labelled.join(test_rows, on="judgement", how="anti").join(test_rows, on="customer", how="semi")
    own = own.join(hidden.agg(pl.col("new_customer").any(), since=pl.col("date").min()), on="customer", how="left")
    return own.filter(pl.col("since").is_null() | ~pl.col("new_customer") & (pl.col("date") < pl.col("since")))


def _predictions(
    version: ModelVersion, validation: pl.DataFrame, rows: pl.DataFrame, own: pl.DataFrame, history: pl.DataFrame
) -> pl.DataFrame:
    stored = rows.join(validation, on=KEY, how="left", nulls_equal=True, maintain_order="left")
    predictions = stored.select("predicted", "confidence", from_validation=pl.col("predicted").is_not_null())
    if predictions["from_validation"].all():
        return predictions
    prediction = classifier_of(version).predict(rows, own=own, history=history)
    return predictions.with_columns(
        pl.col("predicted").fill_null(prediction.category),
        pl.col("confidence").fill_null(pl.Series(prediction.confidence)),
    )


def check_comparable(old: ModelVersion, new: ModelVersion) -> None:
    if old == new or not (old.is_classifier and new.is_classifier):
        raise InputError("Choose two different versions of the classifier.")


def compare(old: ModelVersion, new: ModelVersion) -> Comparison:
    """Compare two versions, and return an unsaved `Comparison`."""
    check_comparable(old, new)
    sample = old.is_sample or new.is_sample
    rows, (before, after) = predict_held_out(old, new, sample=sample)
    both = rows.select("id", "category", "judgement", "weight").with_columns(
        old=before["predicted"], new=after["predicted"]
    )
    was_right, is_right = pl.col("old") == pl.col("category"), pl.col("new") == pl.col("category")
    fixed, broken = both.filter(is_right & ~was_right), both.filter(was_right & ~is_right)
    gain, loss = (round(float(changed["weight"].sum()), 6) for changed in (fixed, broken))
    figures = {
        "rows": count_judgements(rows),
        "sample": sample,
        "rehearsed": count_judgements(rows.filter(before["from_validation"] | after["from_validation"])),
        "fixed": ceil(gain),
        "broken": ceil(loss),
        "verdict": _verdict(count_judgements(rows), gain, loss),
        "old": _summary(rows, before),
        "new": _summary(rows, after),
    }
    return Comparison(old=old, new=new, figures=figures, fixed=_listed(fixed), broken=_listed(broken))


def _listed(changed: pl.DataFrame) -> list[tuple[Any, ...]]:
    return one_per_judgement(changed).select("id", "category", "old", "new").head(MAX_LISTED).rows()


def _summary(rows: pl.DataFrame, predictions: pl.DataFrame) -> dict[str, Any]:
    return metrics.summary(
        rows["category"], predictions["predicted"], predictions["confidence"], weights=rows["weight"]
    )


def _verdict(rows: int, fixed: float, broken: float) -> str:
    """Any net loss is worse. A gain is better only if chance is unlikely to explain it."""
    if broken > fixed:
        return "worse"
    if rows < MIN_TEST_SIZE:
        return "unknown"
    return "better" if metrics.wilson_interval(fixed, fixed + broken).low > 0.5 else "level"
