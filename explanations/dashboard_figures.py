"""The dashboard's metrics: a selection's predictions against people's labels."""

from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from explanations.dashboard_filters import NONE, Selection
from explanations.reviewed_rows import amount_band_name, reviewed_rows
from ml import metrics
from ml.enrichment.vocabulary import Channel, Kind, Recurrence, Tag, Term
from ml.explainers.weaknesses import suspect_labels, worst_slices
from ml.validation import one_per_judgement
from transactions.ledger.categories import category_names
from transactions.ledger.models import Counterparty, Customer

CURVE_POINTS, MAX_SUSPECTS = 60, 100
# The features that define error slices. Each has a dashboard filter of the same name.
SLICE_FEATURES = {
    "category": "Label",
    "customer": "Customer",
    "industry": "Industry",
    "bank": "Bank",
    "counterparty": "Counterparty",
    "kind": "Counterparty kind",
    "channel": "Channel",
    "tag": "Nature",
    "recurrence": "Repeats",
    "size": "Amount",
}
SUSPECT_COLUMNS = ("suggested", "support", "own", "others")
TERMS: dict[str, type[Term]] = {"kind": Kind, "channel": Channel, "tag": Tag, "recurrence": Recurrence}


def figures(selection: Selection) -> dict[str, Any]:
    """The metrics as JSON data. With external predictions selected, `ours` has our model's on the same labels."""
    labels = selection.labels
    table = _confusion(labels, "predicted")
    scored = labels.select("right", "confidence").drop_nulls()
    right, confidence = scored["right"].to_numpy(), scored["confidence"].to_numpy()
    sizes = labels.group_by("size").agg(labels=pl.len(), accuracy=pl.col("right").mean()).sort("size")
    found = {
        "sample": selection.is_sample,
        "rows": len(selection.rows),
        "customers": labels["customer"].n_unique(),
        "labelled_as": dict(labels["labelled"].value_counts().iter_rows()),
        **_scores(table),
        "confusion": {"categories": list(table.categories), "counts": table.counts.tolist()},
        "calibration": [asdict(band) for band in metrics.calibration(right, confidence)],
        "calibration_error": metrics.calibration_error(right, confidence) if len(scored) else None,
        "auto95": metrics.auto95(right, confidence) if len(scored) else None,
        "coverage": _downsample(metrics.coverage(right, confidence)),
        "by_amount": [band | {"name": amount_band_name(band["size"])} for band in sizes.to_dicts()],
    }
    if selection.system:
        ours = pl.col("ours") == pl.col("category")
        exclusive = labels.select(
            only_ours=(ours & ~pl.col("right")).sum(), only_theirs=(~ours & pl.col("right")).sum()
        )
        found |= {
            "system": selection.system.name,
            "ours": _scores(_confusion(labels, "ours")),
            **exclusive.to_dicts()[0],
        }
    return found


def slices(selection: Selection) -> list[dict[str, Any]]:
    """The slices with the most excess errors. Each has the `filters` that select it, and its `parts` in words."""
    blank = {name: pl.when(pl.col(name) != "").then(name) for name in ("industry", "bank")}
    found = worst_slices(selection.labels.select("right", *SLICE_FEATURES).with_columns(**blank), list(SLICE_FEATURES))
    names = category_names()
    return [
        {
            "parts": {SLICE_FEATURES[name]: _in_words(name, value, names) for name, value in each.values.items()},
            "filters": {name: NONE if value == "" else value for name, value in each.values.items()},
            "labels": each.rows,
            "wrong": each.wrong,
            "accuracy": each.accuracy,
            "excess": each.excess,
        }
        for each in found
    ]


def suspects(selection: Selection) -> pl.DataFrame:
    """The selection's labels most likely to be wrong, given the whole population's labels and our predictions."""
    ranked = suspect_labels(one_per_judgement(reviewed_rows(sample=selection.is_sample)))
    chosen = ranked.join(selection.rows, on="id", how="semi", maintain_order="left").head(MAX_SUSPECTS)
    return selection.rows.join(chosen, on="id", maintain_order="right")


def _confusion(labels: pl.DataFrame, prediction_column: str) -> metrics.Confusion:
    pairs = (
        labels.group_by("category", prediction_column).len().cast({"category": pl.String, prediction_column: pl.String})
    )
    return metrics.confusion(pairs["category"], pairs[prediction_column], counts=pairs["len"])


def _scores(table: metrics.Confusion) -> dict[str, Any]:
    """Precision, recall and F1 are means over the categories that the labels name. With no labels, none is known."""
    right, named = int(table.counts.trace()), [each for each in table.per_category if each.support]
    hits = dict(zip(table.categories, table.counts.diagonal().tolist(), strict=True))
    shares = {
        "accuracy": table.accuracy,
        "precision": sum(each.precision for each in named) / max(len(named), 1),
        "recall": sum(each.recall for each in named) / max(len(named), 1),
        "f1": table.macro_f1,
        "kappa": table.kappa,
    }
    return {
        "labels": table.rows,
        "right": right,
        "wrong": table.rows - right,
        **(shares if table.rows else dict.fromkeys(shares)),
        "accuracy_interval": list(metrics.wilson_interval(right, table.rows)),
        "per_category": [
            asdict(each)
            | {
                "true_positives": hits[each.category],
                "false_positives": each.predicted - hits[each.category],
                "false_negatives": each.support - hits[each.category],
                "true_negatives": table.rows - each.support - each.predicted + hits[each.category],
            }
            for each in sorted(table.per_category, key=lambda each: -each.support)
        ],
    }


def _downsample(curve: metrics.CoverageCurve) -> list[dict[str, float]]:
    steps = np.linspace(0, 1, CURVE_POINTS + 1)[1:]
    kept = np.unique(np.searchsorted(curve.coverage, steps).clip(max=len(curve.coverage) - 1))
    return pl.DataFrame(curve._asdict())[kept].to_dicts() if len(curve.coverage) else []


def _in_words(name: str, value: Any, categories: dict[str, str]) -> str:
    if name in TERMS:
        return TERMS[name](value).label if value else "None"
    if name in ("customer", "counterparty"):
        return str((Customer if name == "customer" else Counterparty).objects.filter(pk=value).first() or value)
    if name == "size":
        return amount_band_name(value)
    return categories.get(value, value) if name == "category" else str(value)
