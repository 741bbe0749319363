import numpy as np
import polars as pl
import pytest

from benchmarks.planted import PLANTED, plant
from core.errors import InputError
from ml.symbolic.evaluator import Evaluator
from ml.symbolic.grammar import Grammar
from ml.symbolic.policy_network import PolicyNetwork
from ml.symbolic.results import measure
from ml.symbolic.scoring import ScoringSet
from ml.symbolic.search import Budget, search
from ml.symbolic.thresholds import cut, fit_cut
from ml.symbolic.tree import CONDITIONS, FUNCTIONS, Node, columns_of, complexity, feature, walk
from ml.symbolic.vocabulary import RuleVocabulary

TINY = Budget(batches=1, breeding=5_000_000)
VOCABULARY = RuleVocabulary([feature(name) for name in "abcd"], [Node("is", name="kind", text=text) for text in "xy"])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["seasonal", "two ways"])
def test_a_planted_rule_is_recovered_from_noisy_rare_labels(name):
    train, test = plant(PLANTED[name], rows=25_000, seed=1), plant(PLANTED[name], rows=25_000, seed=2)
    front = search(train.table, train.labels, budget=Budget(batches=3, breeding=300_000_000))

    assert measure(Evaluator(test.table).flags(front[-1].rule), test.truth).f1 > 0.9
    for figures in ([found.rule.complexity for found in front], [found.validation.f1 for found in front]):
        assert figures == sorted(set(figures))


def test_a_seed_gives_the_same_front_within_the_complexity_limit():
    table, labels, _ = plant("amount > 900 and hour < 9 and age < 400", rows=2_000, seed=0)
    front = search(table, labels, seed=3, budget=TINY, max_complexity=7)
    assert front == search(table, labels, seed=3, budget=TINY, max_complexity=7)
    assert front[-1].rule.complexity == 7


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "signal",
    [["a"] * 30 + ["b"] * 170, [None] * 30 + list(range(170)), [1e308] * 30 + [0.0] * 170, [np.inf] * 30 + [1.0] * 170],
    ids=["text", "missing", "huge", "infinite"],
)
def test_awkward_columns_are_searched(signal):
    table = pl.DataFrame({"signal": signal, "id": [f"row {n}" for n in range(200)], "same": [1] * 200})
    chosen = search(table, np.arange(200) < 30, budget=TINY)[-1]
    assert (columns_of(chosen.rule.condition), chosen.validation.f1) == (["signal"], 1)


def test_too_few_labels_are_refused_with_the_number_needed():
    with pytest.raises(InputError, match=r"at least 20 rows marked as fraud, and has 7\. Add 13 more"):
        search(pl.DataFrame({"a": range(100)}), np.arange(100) < 7)


@pytest.mark.parametrize("seed", range(10))
def test_sorting_finds_the_cut_that_trying_every_one_finds(seed):
    values = np.random.default_rng(seed).choice([*range(-6, 6), np.nan], 60)
    sample = ScoringSet(pl.DataFrame({"a": values}), positives=20, weight=1)
    labels = np.arange(60) < 20
    best = max(measure(side * values > edge + 0.5, labels).f1 for edge in range(-8, 8) for side in (1, -1))

    f1, condition = fit_cut(sample, cut(feature("a")), sample.everything, sample.f1)
    assert f1 == pytest.approx(best) == sample.score(condition)


def test_the_masks_keep_rules_valid_and_short():
    for rule in (
        PolicyNetwork(Grammar(VOCABULARY), random=np.random.default_rng(0)).sample(500, max_complexity=14).rules
    ):
        assert rule.op in CONDITIONS
        assert complexity(rule) <= 14
        for _, node in walk(rule):
            assert len(set(node.args)) == len(node.args) or node.args[0].args
            assert node.op not in FUNCTIONS or not any(inner.op in FUNCTIONS for _, inner in walk(node.args[0]))


def test_the_network_learns_to_write_what_is_rewarded():
    policy = PolicyNetwork(Grammar(VOCABULARY), random=np.random.default_rng(0))
    shares = []
    for _ in range(25):
        batch = policy.sample(200, max_complexity=9)
        rewards = np.array([columns_of(rule) == ["c", "a"] for rule in batch.rules], dtype=float)
        policy.update(batch, rewards)
        shares.append(rewards.mean())
    assert shares[-1] > 0.05 > 2 * shares[0]
