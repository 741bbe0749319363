from datetime import date, timedelta

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from ml.validation import split

LABELS = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 60), st.integers(0, 20)), min_size=1, max_size=200)


def frame(labels):
    rows = [(str(who), date(2026, 1, 1) + timedelta(day), who * 1000 + act) for who, day, act in labels]
    return pl.DataFrame(rows, schema=["customer", "date", "judgement"], orient="row")


@given(LABELS)
def test_nothing_that_is_tested_has_reached_training(labels):
    training, tested = split(frame(labels))
    assert len(training)
    assert len(tested) == len(frame(labels).join(tested, on="judgement", how="semi"))
    assert not {*tested["judgement"]} & {*training["judgement"]}
    assert not {*tested.filter("new_customer")["customer"]} & {*training["customer"]}
    assert (tested.filter(~pl.col("new_customer"))["date"] > training["date"].max()).all()


def test_a_fifth_of_the_customers_and_of_the_time_are_held_out():
    _, tested = split(frame([(who, day, day) for who in range(10) for day in range(50)]))
    assert tested.filter("new_customer")["customer"].n_unique() == 2
    assert len(tested.filter(~pl.col("new_customer"))) == 8 * 10
