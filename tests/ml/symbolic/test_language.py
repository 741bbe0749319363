import json
import re
import subprocess
import sys

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import InputError
from ml.symbolic import tree
from ml.symbolic.display import checks, formula, in_words, with_values
from ml.symbolic.parser import parse
from ml.symbolic.simplify import simplify
from ml.symbolic.tree import Node, SymbolicRule, apply, constant, feature

NUMBERS = ["amount", "old balance", "log", "odd`name"]

features = st.sampled_from(NUMBERS).map(feature)
terms = st.recursive(
    features | st.floats(allow_nan=False, allow_infinity=False).map(constant),
    lambda inner: (
        st.builds(apply, st.sampled_from(tree.ARITHMETIC), inner, inner)
        | st.builds(apply, st.sampled_from(tree.FUNCTIONS), inner)
    ),
    max_leaves=5,
)
comparisons = st.builds(apply, st.sampled_from(tree.COMPARISONS), features, terms)
indicators = st.text('ab"` ').map(lambda text: Node("is not", name="kind", text=text.strip()))
rules = st.builds(apply, st.just("or"), comparisons, st.builds(apply, st.just("and"), indicators, comparisons))


def read(text):
    return parse(text, numbers=NUMBERS, texts=["kind"])


@settings(derandomize=True, max_examples=100, deadline=None)
@given(rules)
def test_a_rule_survives_being_written_out_and_stored(condition):
    assert read(formula(condition)) == condition
    assert SymbolicRule.from_data(json.loads(json.dumps(SymbolicRule(condition).to_data()))) == SymbolicRule(condition)


def test_rules_may_be_typed_loosely():
    assert read("Amount ≥ 10,000 AND kind == 'ATM'") == read('amount >= 10000 and kind is "atm"')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "but the rule ends"),
        ("amount + 1", "must compare something"),
        ("1 > 0", "at least one feature"),
        ("amuont > 5", "Did you mean amount?"),
        ("amount > 5 and 3", "needs a comparison on each side"),
        ("1 < amount < 5", "Join two comparisons"),
        ("(amount > 5", "a closing bracket"),
        ("amount > 1,5", "found “,” at character 11"),
        ("amount > 1e999", "too large"),
        ("kind > 5", "kind is text"),
        ('amount is "x"', "amount is a number"),
        ("open('file')", "no feature called “open”"),
        ("(" * 5000, "at most 200"),
    ],
)
def test_a_faulty_rule_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(text)


def test_a_rule_is_put_in_words():
    rule = read('amount / `old balance` > 1500 and (kind is "atm" or sqrt(amount - 1) < 2)')
    assert in_words(rule, {"amount": "the amount"}) == (
        "the amount divided by old balance is above 1,500 "
        'and (kind is "atm" or the square root of (the amount minus 1) is below 2)'
    )


def test_a_rule_is_shown_with_the_values_of_a_row():
    rule, row = read('amount > 1000 or kind is "atm"'), pl.DataFrame({"amount": [5200.5], "kind": [None]})
    assert with_values(rule, row) == 'amount [5,200.5] > 1,000 or kind [missing] is "atm"'
    assert [check.met for check in checks(rule, row)] == [True, False]


@pytest.mark.parametrize(
    ("text", "simpler"),
    [
        ("log(2 * amount + 1) > 0", "amount > 0"),
        ("amount > 1 and amount > 1", "amount > 1"),
        ('amount > 1 or (kind is "x" and amount > 1)', "amount > 1"),
    ],
)
def test_steps_that_add_nothing_are_simplified_away(text, simpler):
    assert formula(simplify(read(text))) == simpler


def test_rules_are_read_and_run_without_torch():
    code = "import sys, ml.symbolic.parser, ml.symbolic.results, ml.symbolic.tables; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
