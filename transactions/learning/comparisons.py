"""Measuring classifiers on labelled rows that none of them learned from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from core.errors import InputError
from ml import metrics
from ml.validation import MIN_TEST_SIZE, earliest_per_judgement
from transactions.learning.datasets import dataset_rows, with_imported_rows
from transactions.learning.held_out import held_out_predictions
from transactions.learning.labelled_rows import labelled_rows
from transactions.learning.live import classifier_of
from transactions.learning.models import Comparison, ModelVersion

MAX_ROWS, MAX_LISTED = 20_000, 300
KEY = ["customer_id", "fingerprint"]


class HeldOutPredictions(NamedTuple):
    """Labelled `rows`, and for each version a frame of `predicted`, `confidence` and `rehearsed` in the same order."""

    rows: pl.DataFrame
    answers: list[pl.DataFrame]


def predict_held_out(*versions: ModelVersion, sample: bool, among: Sequence[ModelVersion] = ()) -> HeldOutPredictions:
    """A row counts if, for every version, it is outside the dataset or was held out of that version's rehearsal.

    The versions in `among` narrow the rows in the same way, but give no answers.
    """
    every = [*versions, *(other for other in among if other not in versions)]
    datasets = {version.dataset for version in every if version.dataset and version.dataset.is_sample == sample}
    labelled = with_imported_rows(datasets, labelled_rows(sample=sample))
    rows, rehearsals = earliest_per_judgement(labelled), []
    for version in every:
        rehearsals.append(held_out_predictions(version).unique(KEY, keep="first"))
        if version.dataset:
            learned = pl.col("fingerprint").is_in(dataset_rows(version.dataset)["fingerprint"].implode())
            # One row of a group gives away the label of the rest.
            fresh = rows.join(labelled.filter(learned), on="judgement", how="anti")
            rows = pl.concat([fresh, rows.filter(learned).join(rehearsals[-1], on=KEY, how="semi", nulls_equal=True)])
    own = _usable_own_labels(labelled, rows, pl.concat(rehearsals))
    rows = rows.sort("judgement").sample(min(len(rows), MAX_ROWS), seed=0)
    history = labelled.join(rows, on="customer", how="semi")
    pairs = zip(versions, rehearsals, strict=False)
    return HeldOutPredictions(
        rows, [_predictions(version, rehearsal, rows, own, history) for version, rehearsal in pairs]
    )


def _usable_own_labels(labelled: pl.DataFrame, tested: pl.DataFrame, rehearsed: pl.DataFrame) -> pl.DataFrame:
    """The customers' own labels that a version may use: none that is tested, and none that a rehearsal was denied."""
    denied = tested.join(rehearsed, on=KEY, nulls_equal=True).group_by("customer")
    own = labelled.join(tested, on="judgement", how="anti").join(tested, on="customer", how="semi")
    own = own.join(denied.agg(pl.col("new_customer").any(), since=pl.col("date").min()), on="customer", how="left")
    return own.filter(pl.col("since").is_null() | ~pl.col("new_customer") & (pl.col("date") < pl.col("since")))


def _predictions(
    version: ModelVersion, rehearsal: pl.DataFrame, rows: pl.DataFrame, own: pl.DataFrame, history: pl.DataFrame
) -> pl.DataFrame:
    stored = rows.join(rehearsal, on=KEY, how="left", nulls_equal=True, maintain_order="left")
    answers = stored.select("predicted", "confidence", rehearsed=pl.col("predicted").is_not_null())
    if answers["rehearsed"].all():
        return answers
    said = classifier_of(version).predict(rows, own=own, history=history)
    return answers.with_columns(
        pl.col("predicted").fill_null(said.category), pl.col("confidence").fill_null(pl.Series(said.confidence))
    )


def check_comparable(old: ModelVersion, new: ModelVersion) -> None:
    if old == new or not (old.is_classifier and new.is_classifier):
        raise InputError("Choose two different versions of the classifier.")


def compare(old: ModelVersion, new: ModelVersion) -> Comparison:
    """The comparison is not yet saved."""
    check_comparable(old, new)
    sample = old.is_sample or new.is_sample
    rows, (before, after) = predict_held_out(old, new, sample=sample)
    both = rows.select("id", "category").with_columns(old=before["predicted"], new=after["predicted"])
    was_right, is_right = pl.col("old") == pl.col("category"), pl.col("new") == pl.col("category")
    fixed, broken = both.filter(is_right & ~was_right), both.filter(was_right & ~is_right)
    figures = {
        "rows": len(rows),
        "sample": sample,
        "rehearsed": int((before["rehearsed"] | after["rehearsed"]).sum()),
        "fixed": len(fixed),
        "broken": len(broken),
        "verdict": _verdict(len(rows), len(fixed), len(broken)),
        "old": _summary(rows, before),
        "new": _summary(rows, after),
    }
    listed = {"fixed": fixed.head(MAX_LISTED).rows(), "broken": broken.head(MAX_LISTED).rows()}
    return Comparison(old=old, new=new, figures=figures, **listed)


def _summary(rows: pl.DataFrame, answers: pl.DataFrame) -> dict[str, Any]:
    return metrics.summary(rows["category"], answers["predicted"], answers["confidence"])


def _verdict(rows: int, fixed: int, broken: int) -> str:
    """Any net loss is worse. A gain is better only if chance is unlikely to explain it."""
    if broken > fixed:
        return "worse"
    if rows < MIN_TEST_SIZE:
        return "unknown"
    return "better" if metrics.wilson_interval(fixed, fixed + broken).low > 0.5 else "level"
