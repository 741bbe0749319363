from datetime import date

import polars as pl
import pytest

from ml.categories import DEFAULT_CATEGORIES
from ml.enrichment.enrich import enrich
from ml.pnn.classifier import Classifier
from ml.simulator.simulate import simulate
from ml.starter import starter_rows


@pytest.mark.xfail(strict=True, reason="The starter has no examples of assets yet.")
def test_starter_rows_cover_every_category_under_ids_that_no_label_has():
    rows = starter_rows()
    assert set(rows["category"]) == {category.code for category in DEFAULT_CATEGORIES}
    assert rows["label_id"].max() < 0
    assert rows["label_id"].is_unique().all()


def test_a_small_starter_model_classifies_businesses_that_it_has_not_seen():
    model = Classifier.fit(starter_rows(customers=25))
    rows = enrich(simulate(customers=6, months=3, seed=99, end=date(2026, 9, 30), simple=True).rows)
    assert (model.predict(rows, history=rows).category == rows["category"]).mean() > 0.85

    # A cut leaves many rows with nothing to go on. The model must know which they are.
    cut = enrich(rows.with_columns(pl.col("description").str.slice(0, 24)))
    prediction = model.predict(cut, history=cut)
    assert (prediction.category == cut["category"]).filter(prediction.confidence >= 0.9).mean() > 0.9
