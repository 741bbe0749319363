import numpy as np
import polars as pl

from ml import drift


def counts(before, now, *, rows=200, same_customers=True):
    """Each customer's share of rows in one bin, in each period."""
    units = [(who, False, share) for who, share in enumerate(before)]
    units += [(who if same_customers else who + 1000, True, share) for who, share in enumerate(now)]
    cells = [
        (*unit, name, round(n)) for *unit, share in units for name, n in ((drift.ALL, rows), ("cash", rows * share))
    ]
    return pl.DataFrame(cells, schema=["customer", "recent", "bin", "count"], orient="row")


def test_a_shift_is_a_breach_whether_or_not_the_customers_are_the_same():
    usual = np.random.default_rng(0).uniform(0.1, 0.4, 40)
    for same in (True, False):
        assert drift.distribution_shift(counts(usual, usual[::-1], same_customers=same), limit=0.1).verdict == "within"
        reading = drift.distribution_shift(counts(usual, usual + 0.3, same_customers=same), limit=0.1)
        assert (reading.verdict, reading.moves[0].bin, round(reading.size, 1)) == ("breach", "cash", 0.3)


def test_a_rate_that_falls_is_no_fault():
    assert drift.distribution_shift(counts([0.5] * 20, [0.1] * 20), limit=0.1, only_rises=True).verdict == "within"


def test_too_little_data_is_neither_a_breach_nor_a_pass():
    assert drift.distribution_shift(counts([0.1] * 2, [0.1] * 2), limit=0.1).verdict == "unknown"
    assert drift.distribution_shift(counts([0.1] * 4, [0.1, 0.1, 0.1, 0.9]), limit=0.1).verdict == "unknown"
    assert drift.vocabulary_shift(counts([], [0.5] * 9), limit=0.05).verdict == "unknown"


def test_a_word_must_be_new_to_most_customers():
    assert drift.vocabulary_shift(counts([0] * 8, [0.9] * 2 + [0] * 6), limit=0.05).verdict == "within"
    assert drift.vocabulary_shift(counts([0] * 8, [0.2] * 6 + [0] * 2), limit=0.05).verdict == "breach"
    assert drift.vocabulary_shift(counts([0.2] * 8, [0] * 8), limit=0.05).verdict == "breach"
