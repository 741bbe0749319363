import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.features.hashing import NOTHING, keys_of, positions
from ml.features.text import Texts, Words, distance


@given(st.lists(st.text("ab #é語😀", max_size=8), max_size=12))
def test_a_strings_key_depends_on_that_string_alone(strings):
    together = keys_of(pl.Series(strings, dtype=pl.String)).tolist()
    assert together == [keys_of(pl.Series([string]))[0] for string in strings]
    assert len(set(together)) == len(set(strings))
    assert [key == NOTHING for key in together] == [not string for string in strings]


SOME_KEYS = st.lists(st.integers(0, 9) | st.integers(0, 2**64 - 1) | st.just(2**64 - 1), max_size=30)


@given(SOME_KEYS, SOME_KEYS)
def test_keys_are_found_however_unevenly_they_are_spread(stored, others):
    known, asked = sorted(set(stored)), stored + others
    found = positions(np.array(known, np.uint64), np.array(asked, np.uint64))
    assert found.tolist() == [known.index(key) if key in known else -1 for key in asked]


def test_keys_are_those_that_stored_models_hold():
    """If this fails, raise FEATURE_VERSION."""
    assert keys_of(pl.Series(["ampol", "café"])).tolist() == [5205148521941409298, 11034088258974488658]


def test_sketches_order_texts_by_likeness():
    words = Words(pl.Series(["bunnings warehouse #", "bunnings warehouse", "bunnings trade", "telstra mobile"]))
    sketches = Texts.of(words, words.vocabularies()).sketches
    distances = distance(sketches[[0, 0, 0, 0]], sketches)
    assert distances[0] == 0
    assert (np.diff(distances) > 0.01).all()


def test_novelty_is_the_share_of_a_text_that_was_never_met():
    vocabularies = Words(pl.Series(["bunnings warehouse"])).vocabularies()
    known, partly, unknown = Texts.of(Words(pl.Series(["bunnings", "bunnings xyz", "xyz"])), vocabularies).novelty
    assert known == pytest.approx(0)
    assert 0 < partly < unknown == 1
