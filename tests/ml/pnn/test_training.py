import numpy as np
import polars as pl
import pytest
import torch

from core.errors import InputError
from ml import metrics
from ml.features.groups import GROUPS
from ml.pnn import fitted_model
from ml.pnn.classifier import Classifier
from ml.pnn.lbfgs import minimise
from tests.ml.pnn.statements import rows


def test_training_is_seeded_and_reports_progress(model, labelled):
    shares = []
    assert Classifier.fit(labelled, progress=lambda share, _: shares.append(share)).to_bytes() == model.to_bytes()
    assert 0 == shares[0] < shares[-1] < 1


def test_confidence_follows_the_noise_in_the_labels():
    random = np.random.default_rng(0)
    names, payee = ["AMPOL", "COLES", "TELSTRA"], random.integers(3, size=1600)
    label = np.where(random.random(1600) < 0.6, payee, random.integers(3, size=1600))
    noisy = rows(*[(names[p], -int(random.integers(1, 9999)), names[c]) for p, c in zip(payee, label, strict=True)])
    prediction = Classifier.fit(noisy[:800]).predict(noisy[800:])
    assert metrics.calibration_error(prediction.category == noisy[800:]["category"], prediction.confidence) < 0.07


@pytest.mark.parametrize(
    "entries",
    [
        [("AMPOL", -100, "FUEL")],
        [("AMPOL", -100, "FUEL"), ("SHELL", -200, "FUEL"), ("BP", -300, "FUEL")],
        [("AMPOL", -100, "FUEL"), ("RENT", -90_000, "RENT"), ("TAKINGS", 500, "SALES")],
        [("", -100, "FUEL"), (None, -9_000_000, "RENT"), ("", 0, "NIL")],
        [("AMPOL", -(2**62), "FUEL"), ("RENT " * 5000, 2**62, "SALES")],
    ],
    ids=["one row", "one category", "one example each", "no descriptions", "huge"],
)
def test_scant_or_odd_labels_give_a_usable_model(entries):
    labelled = rows(*entries)
    model = Classifier.from_bytes(Classifier.fit(labelled).to_bytes())
    assert model.predict(labelled).category[:2].to_list() == labelled["category"][:2].to_list()
    for explanation in model.explain(rows(("ANYTHING", 5), ("", -5), customer="other")):
        assert sum(explanation.probabilities.values()) == pytest.approx(1)
        assert explanation.unfamiliar


@pytest.mark.parametrize(
    ("entries", "options", "message"),
    [
        ([("AMPOL", -1)], {}, "no labelled rows"),
        ([("AMPOL", -1, "SALES")], {"directions": {"SALES": "in", "FUEL": "out"}}, "no labelled rows"),
        ([("AMPOL", -1, f"ID {n}") for n in range(501)], {}, "501 categories"),
        ([("AMPOL", -1, "FUEL")], {"groups": ["postcode"]}, "feature groups"),
        ([("AMPOL", -1, "FUEL")], {"device": "abacus"}, "abacus"),
    ],
)
def test_what_cannot_be_learned_is_refused_in_words(entries, options, message):
    with pytest.raises(InputError, match=message):
        Classifier.fit(rows(*entries), **options)


def test_stated_directions_hold_even_for_a_category_without_examples():
    model = Classifier.fit(rows(("AMPOL", -1, "FUEL"), ("AMPOL", 1, "FUEL")), directions={"FUEL": "out", "SALES": "in"})
    assert model.predict(rows(("AMPOL", 1), ("AMPOL", -1))).category.to_list() == ["SALES", "FUEL"]


@pytest.mark.parametrize(
    ("group", "change"),
    [
        ("description", {"text": pl.lit("other words")}),
        ("enrichment", {"counterparty": pl.lit("prospa"), "kind": pl.lit("lender")}),
        ("amount", {"amount": pl.col("amount") * 37}),
        ("date", {"date": pl.col("date").dt.offset_by("45d")}),
        ("bank", {"bank": pl.lit("NAB")}),
        ("industry", {"industry": pl.lit("mining")}),
        ("customer", {"customer": pl.lit("stranger")}),
    ],
)
def test_a_group_that_is_left_out_has_no_effect(model, labelled, group, change):
    def moves(model):
        before, after = (model.predict(asked, history=asked) for asked in (labelled, labelled.with_columns(**change)))
        return np.abs(before.probabilities - after.probabilities).max() > 1e-6

    reduced = Classifier.fit(labelled, groups=set(GROUPS) - {group})
    assert moves(model)
    assert not moves(reduced)
    assert group not in reduced.explain(labelled[:1])[0].groups


def test_past_the_row_limit_every_label_is_still_in_a_pattern(labelled, monkeypatch):
    monkeypatch.setattr(fitted_model, "MOST_ROWS", 60)
    model = Classifier.fit(labelled)
    assert sorted(model.label_ids) == sorted(labelled["label_id"])
    assert (model.predict(labelled).category == labelled["category"]).mean() > 0.9


def test_the_optimiser_finds_the_bottom_of_a_narrow_valley():
    curvature, bottom = torch.tensor([1.0, 30, 1000]), torch.tensor([3.0, -2, 1])

    def objective(point):
        return float(curvature @ (point - bottom) ** 2), 2 * curvature * (point - bottom)

    assert minimise(objective, torch.zeros(3), steps=50, memory=5, tolerance=1e-6) == pytest.approx(bottom, abs=1e-3)
