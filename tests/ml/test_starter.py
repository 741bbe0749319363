from datetime import date

import polars as pl

from ml.categories import DEFAULT_CATEGORIES
from ml.enrichment.enrich import enrich
from ml.simulator.simulate import simulate
from ml.starter import EARLIER_ROWS, simulated_examples, starter_rows


def test_starter_rows_cover_every_category_under_ids_that_no_label_has():
    rows = starter_rows()
    assert set(rows["category"]) == {category.code for category in DEFAULT_CATEGORIES}
    assert rows["label_id"].max() < 0
    assert rows["label_id"].is_unique().all()


def test_the_starter_model_classifies_businesses_that_it_has_not_seen(starter):
    simulation = simulate(customers=6, months=3, seed=99, end=date(2026, 9, 30), simple=True)
    names = pl.DataFrame({"customer": one.customer, "own_names": one.own_names} for one in simulation.businesses)
    rows = enrich(simulation.rows.join(names, on="customer"))
    assert (starter.predict(rows, history=rows).category == rows["category"]).mean() > 0.9

    # A cut leaves many rows with nothing to go on. The model must know which they are.
    cut = enrich(rows.with_columns(pl.col("description").str.slice(0, 24)))
    prediction = starter.predict(cut, history=cut)
    assert (prediction.category == cut["category"]).filter(prediction.confidence >= 0.9).mean() > 0.9


def test_the_examples_of_an_earlier_starter_are_still_found():
    old, new = pl.read_parquet(EARLIER_ROWS), starter_rows()
    assert not set(old["label_id"]) & set(new["label_id"])
    found = simulated_examples([old["label_id"][7], new["label_id"][7]])
    assert set(found["description"]) == {old["description"][7], new["description"][7]}
