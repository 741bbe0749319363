from itertools import permutations

import numpy as np
import polars as pl
import pytest
import torch

from ml.pnn.classifier import Classifier
from tests.ml.pnn.statements import rows

OWN = rows(("SHELL ROADHOUSE", -900, "RENT"), ("NOVEL TRADERS", -100, "NOVEL"), ("NOVEL TRADERS", -200, "NOVEL"))


@pytest.fixture(scope="module")
def asked(labelled):
    return pl.concat([labelled[::4], OWN, rows(("KEYSTONE WHOLESALE", -777), ("", 0), ("日本語 の 説明", 50))])


@pytest.mark.parametrize("own", [None, OWN], ids=["labels as trained", "labels now"])
def test_an_explanation_adds_up_to_the_prediction(model, asked, own):
    prediction = model.predict(asked, own=own, history=asked)
    explanations = model.explain(asked, own=own, history=asked)
    assert [explanation.category for explanation in explanations] == prediction.category.to_list()
    for explanation, expected in zip(explanations, prediction.probabilities, strict=True):
        weights = [sum(e.weight for e in explanation.evidence if e.category == name) for name in prediction.categories]
        assert weights == pytest.approx(expected, abs=1e-5)
        assert [explanation.probabilities.get(name, 0) for name in prediction.categories] == pytest.approx(weights)
        assert explanation.base + sum(explanation.groups.values()) == pytest.approx(explanation.confidence, abs=1e-12)
        assert np.isfinite([*explanation.features.values(), *(effect for _, effect in explanation.words)]).all()


def test_group_values_are_mean_marginal_contributions_over_every_order(labelled):
    model = Classifier.fit(labelled, groups=["description", "enrichment", "amount", "customer"])
    row = labelled.filter(description="AMPOL FOODARY").head(1)
    [game], [explanation] = model.games(row), model.explain(row)
    column, totals = game.categories.index(explanation.category), np.zeros(4)
    for order in permutations(range(4)):
        growing = np.tri(5, 4, -1)[:, np.argsort(order)]
        totals[list(order)] += np.diff(game.value(growing)[0, :, column])
    assert list(explanation.groups.values()) == pytest.approx(totals / 24, abs=1e-12)


def test_evidence_names_the_labels_behind_it(model, labelled):
    [explanation] = model.explain(rows(("CORVINA WHOLESALE", -40_000)))
    [same] = [evidence for evidence in explanation.evidence if evidence.same_counterparty]
    assert (same.bank, same.category, same.count) == ("shared", "STOCK", 2)
    assert set(same.label_ids) == set(labelled.filter(description="CORVINA WHOLESALE")["label_id"])


def test_a_carrying_label_is_the_heaviest_evidence_and_the_strongest_feature(model):
    [explanation] = model.explain(rows(("SHELL ROADHOUSE 12", -9_000)), own=OWN)
    assert (explanation.evidence[0].bank, explanation.evidence[0].label_ids) == ("own", (1000,))
    assert max(explanation.features, key=explanation.features.get) == "own_labels"
    assert max(explanation.groups, key=explanation.groups.get) == "customer"


def test_the_telling_word_has_the_greatest_effect(model):
    [explanation] = model.explain(rows(("OKAFOR PAYROLL FRIDAY", -20_000)))
    assert [word for word, _ in explanation.words] == ["okafor", "payroll", "friday"]
    assert max(explanation.words, key=lambda found: found.effect).word == "payroll"


def test_the_game_is_differentiable_in_its_gates_and_rebuilt_by_its_inputs(model):
    [game] = model.games(rows(("SHELL ROADHOUSE 12", -9_000)), own=OWN)
    gates = torch.full((1, len(game.features)), 0.6, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(game.gated, gates)
    assert game.probabilities(game.inputs).numpy() == pytest.approx(game.value(np.ones(len(game.groups)))[:, 0])
