"""The dashboard's metrics: a selection's predictions against people's labels.

Counts are of rows, so that each equals the list that it opens. In a rate, each judgement weighs one, shared among its
rows: a group with 12 of 23 rows right is 52% right, and counts no more than a single label does.
"""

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
    """The metrics as JSON data. With external predictions selected, `ours` has our model's on the same rows."""
    rows = selection.rows
    table = _confusion(rows, "predicted", pl.len())
    right, confidence, weights = map(pl.Series.to_numpy, rows.select("right", "confidence", "weight").drop_nulls())
    sizes = sorted(rows.select("size", "judgement", "right").partition_by("size", as_dict=True).items())
    found = {
        "sample": selection.is_sample,
        "rows": len(rows),
        "customers": rows["customer"].n_unique(),
        "labelled_as": dict(one_per_judgement(rows)["labelled"].value_counts().iter_rows()),
        **_scores(rows, "predicted"),
        "confusion": {"categories": list(table.categories), "counts": table.counts.tolist()},
        "calibration": [asdict(band) for band in metrics.calibration(right, confidence, weights=weights)],
        "calibration_error": metrics.calibration_error(right, confidence, weights=weights) if len(right) else None,
        "auto95": metrics.auto95(right, confidence, weights=weights) if len(right) else None,
        "coverage": _downsample(metrics.coverage(right, confidence, weights=weights)),
        "by_amount": [{"size": size, "name": amount_band_name(size), **tally(band)} for (size,), band in sizes],
    }
    if selection.system:
        ours = pl.col("ours") == pl.col("category")
        exclusive = rows.select(only_ours=(ours & ~pl.col("right")).sum(), only_theirs=(~ours & pl.col("right")).sum())
        found |= {"system": selection.system.name, "ours": _scores(rows, "ours"), **exclusive.to_dicts()[0]}
    return found


def tally(rows: pl.DataFrame) -> dict[str, Any]:
    """The figures that the dashboard would give if just these rows were selected. `labels` counts judgements."""
    shares = rows.group_by("judgement").agg(pl.col("right").mean())["right"]
    wrong = len(rows) - int(rows["right"].sum())
    return {"rows": len(rows), "labels": len(shares), "wrong": wrong, "accuracy": shares.mean()}


def slices(selection: Selection) -> list[dict[str, Any]]:
    """The slices with the most excess errors. Each has the `filters` that select it, and its `parts` in words."""
    blank = {name: pl.when(pl.col(name) != "").then(name) for name in ("industry", "bank")}
    rows = selection.rows.select("right", "judgement", *SLICE_FEATURES).with_columns(**blank)
    names = category_names()
    return [
        {
            "parts": {SLICE_FEATURES[name]: _in_words(name, value, names) for name, value in each.values.items()},
            "filters": {name: NONE if value == "" else value for name, value in each.values.items()},
            **tally(rows.filter(**each.values)),
            "excess": each.excess,
        }
        for each in worst_slices(rows, list(SLICE_FEATURES), weights=selection.rows["weight"])
    ]


def suspects(selection: Selection) -> pl.DataFrame:
    """The selection's labels most likely to be wrong, given the whole population's labels and our predictions."""
    ranked = suspect_labels(one_per_judgement(reviewed_rows(sample=selection.is_sample)))
    chosen = ranked.join(selection.rows, on="id", how="semi", maintain_order="left").head(MAX_SUSPECTS)
    return selection.rows.join(chosen, on="id", maintain_order="right")


def _confusion(rows: pl.DataFrame, prediction: str, measure: pl.Expr) -> metrics.Confusion:
    pairs = rows.group_by("category", prediction).agg(total=measure).cast({pl.Categorical: pl.String})
    return metrics.confusion(pairs["category"], pairs[prediction], counts=pairs["total"])


def _scores(rows: pl.DataFrame, prediction: str) -> dict[str, Any]:
    """Precision, recall and F1 are means over the categories that the labels name. With no labels, none is known."""
    table, weighted = (_confusion(rows, prediction, measure) for measure in (pl.len(), pl.col("weight").sum()))
    right, named = int(table.counts.trace()), [each for each in weighted.per_category if each.support]
    shares = {
        "accuracy": weighted.accuracy,
        "precision": sum(each.precision for each in named) / max(len(named), 1),
        "recall": sum(each.recall for each in named) / max(len(named), 1),
        "f1": weighted.macro_f1,
        "kappa": weighted.kappa,
    }
    per_category = [
        asdict(rates)
        | {
            "support": counts.support,
            "predicted": counts.predicted,
            "true_positives": hits,
            "false_positives": counts.predicted - hits,
            "false_negatives": counts.support - hits,
            "true_negatives": table.rows - counts.support - counts.predicted + hits,
        }
        for rates, counts, hits in zip(
            weighted.per_category, table.per_category, table.counts.diagonal().tolist(), strict=True
        )
    ]
    interval = metrics.wilson_interval(min(weighted.accuracy, 1) * weighted.rows, weighted.rows)
    return {
        "labels": weighted.rows,
        "right": right,
        "wrong": table.rows - right,
        **(shares if table.rows else dict.fromkeys(shares)),
        "accuracy_interval": list(interval),
        "per_category": sorted(per_category, key=lambda each: -each["support"]),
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
