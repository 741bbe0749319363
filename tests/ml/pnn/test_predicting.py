import numpy as np
import polars as pl
import pytest

from ml.pnn import kernel_inputs, pattern_index
from ml.pnn.classifier import Classifier
from tests.ml.pnn.statements import rows


def test_it_classifies_new_wording_for_a_new_customer(model):
    asked = rows(("PAYROLL B OKAFOR", -150_000), ("SHELL ROADHOUSE GOULBURN", -7_000), ("EFTPOS SETTLEMENT 88", 5_000))
    prediction = model.predict(asked.with_columns(industry=pl.lit("whaling"), bank=None))
    assert prediction.category.to_list() == ["WAGES", "FUEL", "TAKINGS"]
    assert prediction.probabilities.sum(axis=1) == pytest.approx(1, abs=1e-6)
    assert not prediction.unfamiliar.any()
    assert (prediction.runner_up != prediction.category).all()


def test_only_categories_of_the_rows_direction_are_scored(model):
    prediction = model.predict(rows(("PAYROLL J MARSH", 180_000), ("PROSPA ADVANCE", -2_500_000)))
    possible = [{name for name, p in zip(model.categories, row, strict=True) if p} for row in prediction.probabilities]
    assert possible == [{"TAKINGS", "LOANS"}, {"WAGES", "FUEL", "RENT", "STOCK"}]


def test_a_category_of_either_direction_can_be_given_to_a_refund(labelled):
    model = Classifier.fit(pl.concat([labelled, rows(("UNITED PETROL", 4_000, "FUEL"))]))
    assert model.predict(rows(("SHELL ROADHOUSE", 3_000), customer="other")).category[0] == "FUEL"


@pytest.mark.parametrize("entry", [("XQZZVK JJWYB", -5_000), ("", -5_000), ("AMPOL FOODARY", -(2**63) + 1)])
def test_a_row_like_no_pattern_is_unfamiliar(model, entry):
    prediction = model.predict(rows(entry))
    assert prediction.unfamiliar[0]
    assert np.isfinite(prediction.probabilities).all()


def test_a_row_gets_the_same_answer_alone_and_in_any_batch(model, labelled, monkeypatch):
    own = rows(("HARBOUR REALTY RENT", -100, "FUEL"), ("NOVEL TRADERS", -100, "NOVEL"))
    asked = pl.concat([labelled[::9], own, rows(("KEYSTONE WHOLESALE", -777), ("", 0))])
    together = model.predict(asked, own=own, history=asked).probabilities
    alone = [model.predict(row, own=own, history=asked).probabilities for row in asked.iter_slices(1)]
    monkeypatch.setattr(kernel_inputs, "BLOCK_ROWS", 5)
    backwards = model.predict(asked.reverse(), own=own, history=asked).probabilities[::-1]
    assert np.vstack(alone) == pytest.approx(together, abs=1e-6)
    assert backwards == pytest.approx(together, abs=1e-6)


def test_a_rows_own_label_is_not_a_feature(model, labelled):
    told = model.predict(labelled.with_columns(category=pl.lit("RENT")), history=labelled)
    assert (told.probabilities == model.predict(labelled.drop("category"), history=labelled).probabilities).all()


def test_no_rows_give_no_answers(model, labelled):
    assert model.predict(labelled.clear()).category.is_empty()
    assert model.explain(labelled.clear()) == []


def test_the_patterns_that_vote_are_bounded_however_many_a_customer_has(model):
    names = [f"{a}{b}{c}" for a in "bcdfghjklm" for b in "aeiou" for c in "nprstvwxyz"]
    own = rows(*[(f"MARKET STALL {name}", -500, "STOCK") for name in names])
    [explanation] = model.explain(rows(("MARKET STALL", -500)), own=own)
    assert 0 < sum(evidence.bank == "own" for evidence in explanation.evidence) <= 2 * sum(pattern_index.OWN_LIMITS)
    assert explanation.category == "STOCK"


def test_alike_rows_lie_together_in_the_embedding(model):
    wages, more_wages, fuel = model.embed(rows(("PAYROLL A", -9_000), ("PAYROLL B", -9_000), ("UNITED PETROL", -9_000)))
    assert np.linalg.norm(wages - more_wages) < np.linalg.norm(wages - fuel)
