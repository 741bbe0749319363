import math

import numpy as np
import polars as pl
import pytest

from core.errors import InputError
from ml.symbolic.display import formula
from ml.symbolic.evaluator import Evaluator
from ml.symbolic.parser import parse
from ml.symbolic.tree import SymbolicRule

TABLE = pl.DataFrame(
    {"a": [6.0, 0.0, -4.0, None, 1000.0], "b": [0, 0, 2, 1, 1], "kind": [" ATM", "card", "", None, "atm"]}
)


def read(text):
    return parse(text, numbers=["a", "b"], texts=["kind"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a / b > 5", [0, 4]),
        ("a / b <= 5", [2]),
        ("sqrt(a) >= 0", [0, 1, 4]),
        ("log(a) < 0", [1]),
        ("exp(a) > 1e300", [4]),
        ("a != 0", [0, 2, 4]),
        ("a != 1 / b", [0, 1, 2, 4]),
        ("a is missing", [3]),
        ('kind is "Atm"', [0, 4]),
        ('kind is not "atm"', [1, 2, 3]),
        ("kind is missing", [2, 3]),
        ("b * 0.1 + 0.2 = 0.3", [3, 4]),
        ("a < 0 or a > 0 and b = 0", [0, 2]),
    ],
)
def test_overflow_zero_and_missing_values_have_defined_results(text, rows):
    assert np.flatnonzero(Evaluator(TABLE).flags(SymbolicRule(read(text)))).tolist() == rows


def test_an_accent_matches_however_it_is_composed():
    assert Evaluator(pl.DataFrame({"kind": ["Caf\u00e9"]})).truth(read('kind is "cafe\u0301"')).tolist() == [True]


def test_equality_tells_a_billion_dollars_from_a_cent_more():
    table = pl.DataFrame({"a": [1e9, 1e9 + 0.01], "b": [1e9, 1e9]})
    assert Evaluator(table).truth(read("a = b")).tolist() == [True, False]


@pytest.mark.parametrize("threshold", [0.1, 0.4, 0.5, 0.7, 0.8])
def test_a_row_is_flagged_when_its_sigmoid_passes_the_threshold(threshold):
    random = np.random.default_rng(0)
    a, b = random.normal(0, 9, (2, 300))
    evaluator = Evaluator(pl.DataFrame({"a": a, "b": b, "kind": random.choice(["x", "y"], 300)}))
    rule = SymbolicRule(read('(a > 2 and kind is "x") or (a < b and 1 < b)'), threshold)
    assert evaluator.flags(rule).any()
    assert (evaluator.flags(rule) == (evaluator.scores(rule) > threshold)).all()


def test_a_moved_threshold_reads_as_a_plain_rule():
    twice_as_strict = SymbolicRule(read('a > 1000 and b < 500 and kind is "atm"'), threshold=2 / 3)
    assert formula(twice_as_strict.in_effect()) == 'a > 2000 and b < 250 and kind is "atm"'


@pytest.mark.parametrize("threshold", [0, 1, math.nan])
def test_a_threshold_must_be_a_probability(threshold):
    with pytest.raises(InputError, match="between 0 and 1"):
        SymbolicRule(read("a > 1"), threshold)


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match="“b”"):
        Evaluator(TABLE.drop("b")).truth(read("b > 1"))


def test_complexity_is_the_sum_of_the_parts():
    assert SymbolicRule(read("a > 3 and sin(0.2 * b) > 0.5")).complexity == 12
    assert SymbolicRule(read('log(a) / square(b) > 1 or kind is "x" or a is missing')).complexity == 16


def test_a_stored_rule_with_an_unknown_operator_is_refused():
    with pytest.raises(InputError, match="damaged"):
        SymbolicRule.from_data({"condition": {"op": "__import__"}, "threshold": 0.5})
