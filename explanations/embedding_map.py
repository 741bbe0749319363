"""A t-SNE map of the live model's embeddings of a selection's rows."""

import numpy as np
import polars as pl

from explanations.dashboard_filters import Selection
from ml.validation import one_per_judgement
from transactions.learning.live import classifier_of, live_classifier_version
from transactions.ledger.frames import load_rows
from transactions.ledger.models import Transaction

MAX_POINTS, MAX_WRONG = 500, 150
PERPLEXITY, MIN_POINTS = 25, 4


def map_points(selection: Selection) -> pl.DataFrame:
    """`x` and `y` coordinates for a random subset of the selection, in which mistakes are oversampled."""
    from sklearn.manifold import TSNE

    labels = one_per_judgement(selection.rows).select("id", "description", "category", "predicted", "right")
    wrong = _random_rows(labels.filter(~pl.col("right")), MAX_WRONG)
    chosen = pl.concat([wrong, _random_rows(labels.filter("right"), MAX_POINTS - len(wrong))])
    rows = load_rows(Transaction.objects.filter(pk__in=chosen["id"].to_list()).order_by("pk"))
    chosen = rows.select("id").join(chosen, on="id", maintain_order="left")
    if len(rows) < MIN_POINTS:
        return chosen.clear().with_columns(x=0.0, y=0.0)
    scores = classifier_of(live_classifier_version(sample=selection.is_sample)).embed(rows)
    layout = TSNE(perplexity=min(PERPLEXITY, len(rows) / 3), init="random", max_iter=350, random_state=0)
    x, y = layout.fit_transform(scores).astype(np.float64).round(2).T
    return chosen.with_columns(x=x, y=y)


def _random_rows(rows: pl.DataFrame, count: int) -> pl.DataFrame:
    return rows.sample(min(len(rows), count), seed=0)
