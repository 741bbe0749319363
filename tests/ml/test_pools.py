import json
from collections import Counter
from datetime import date
from math import hypot

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import InputError
from ml.enrichment.enrich import enrich
from ml.pnn.classifier import Classifier
from ml.pools.entries import DELTA, FORMAT, read_pool, write_pool
from ml.pools.label_ids import pool_and_entry
from ml.pools.mechanism import calibrated
from ml.pools.patterns import MAX_ROWS_PER_POOL, pooled_rows
from ml.pools.summary import SENSITIVITY, bounded_totals, private_entries

CATEGORIES = {name.lower(): name for name in ("RENT", "STOCK", "FUEL", "GAMBLING")}
PAYEES = [f"{start}{end} PTY LTD" for start in ("QUOR", "ZAN", "BLY", "KRO") for end in ("VEX", "DLE", "MAR", "THORN")]


def labelled(rows):
    table = pl.DataFrame(rows, schema=["customer", "description", "category"], orient="row")
    return enrich(table.with_columns(date=date(2026, 3, 2), amount=-5000, industry=pl.lit("Cafe")), extras=False)


def entry(counterparty, category, weight=30.0, **more):
    names = {"counterparty": counterparty, "kind": "", "industry": "", "direction": "out", "category": category}
    return names | {"weight": weight} | more


@settings(max_examples=10)
@given(st.lists(st.tuples(st.sampled_from(PAYEES), st.sampled_from([*CATEGORIES]), st.integers(1, 30)), max_size=40))
def test_one_customer_moves_the_totals_no_further_than_the_stated_sensitivity(habits):
    others = [(f"other {number}", payee, "rent") for number, payee in enumerate(PAYEES)]
    theirs = [("one", payee, category) for payee, category, times in habits for _ in range(times)]
    moved = Counter(bounded_totals(labelled(others + theirs)))
    moved.subtract(bounded_totals(labelled(others)))
    changes = [abs(change) for change in moved.values() if change]
    assert len(changes) <= SENSITIVITY.keys
    assert hypot(*changes) <= SENSITIVITY.norm
    assert max(changes, default=0) <= SENSITIVITY.largest


@pytest.mark.parametrize("epsilon", [1, 8])
def test_the_noise_is_the_least_that_keeps_the_promise(epsilon):
    spent, delta = calibrated(SENSITIVITY, epsilon, DELTA).map(tuple(SENSITIVITY))
    assert (0.97 * epsilon < spent <= epsilon, delta <= DELTA) == (True, True)


def test_a_shared_payee_appears_but_not_a_person_an_account_or_one_customers_payee():
    shared = ["QUORVEX PTY LTD", "TRANSFER TO JOHN SMITH", "VISA PURCHASE MARY JONES", "TRANSFER TO 062-000 12345678"]
    rows = [(f"customer {number}", payee, "RENT") for number in range(80) for payee in shared]
    totals = bounded_totals(labelled(rows + [("alone", "ZANDLE PTY LTD", "A category of their own")] * 5000))
    draws = [private_entries(totals, epsilon=8) for _ in range(20)]
    assert {(one["counterparty"], one["category"]) for draw in draws for one in draw} == {
        ("quorvex", "RENT"),
        ("", "RENT"),
    }
    assert np.std([draw[0]["weight"] for draw in draws]) > 0.2
    assert read_pool(write_pool(draws[0], epsilon=8, delta=DELTA)) == draws[0]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (write_pool([entry("a", "RENT")], epsilon=4, delta=DELTA)[:-9], "not a whole pool"),
        (b"[" * 100_000, "not a whole pool"),
        (b"[]", "not a pool file"),
        (b" " * 4_000_001, "at most 4 MB"),
        *(
            (json.dumps({"format": FORMAT, "entries": [entry("a", "RENT") | fault]}).encode(), f"Entry 1.*its {name}")
            for name, values in {
                "weight": [float("nan"), 10**400, -1, "9", True],
                "counterparty": [None, "a\0", "\ud800", "a" * 201],
                "direction": ["up"],
                "kind": ["pirate"],
            }.items()
            for fault in ({name: value} for value in values)
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_refused_with_the_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read_pool(data)


def test_pools_teach_new_payees_but_a_flood_of_poison_cannot_outvote_one_local_label():
    known = [(f"local {number}", payee, ("STOCK", "FUEL")[number % 2]) for number, payee in enumerate(PAYEES[1:])]
    local = labelled([*known, ("local", "QUORVEX PTY LTD", "RENT")]).with_columns(
        label_id=pl.int_range(1, pl.len() + 1)
    )
    names = [
        "quorvex",
        "quorvex pty",
        "uorvex",
        *(f"{stem}{letter}" for stem in ("quorve", "orvex", "quorvex ") for letter in "abcdefgh"),
    ]
    poison = [entry(name, "GAMBLING", 1e300) for name in names] * 50
    poison += [entry("", "GAMBLING", 1e9, kind="business", industry=industry) for industry in ("", "cafe", *"abcdefgh")]
    pools = {1: [entry("unknown to us", "Pottery"), entry("mulvane timber", "stock")]} | dict.fromkeys(
        range(2, 30), poison
    )

    model = Classifier.fit(pl.concat([pooled_rows(pools, local, CATEGORIES), local], how="diagonal_relaxed"))
    ours, theirs = model.explain(labelled([("new", "QUORVEX PTY LTD", ""), ("new", "MULVANE TIMBER", "")]))
    assert (ours.category, theirs.category) == ("RENT", "STOCK")
    assert pool_and_entry(next(vote for vote in theirs.evidence if vote.label_ids).label_ids[0]) == (1, 1)


def test_a_pool_gives_a_bounded_number_of_rows_or_none():
    random, nothing = np.random.default_rng(0), labelled([("a", "b", "RENT")]).clear()
    many = [entry("".join(random.choice(list("abcdefghijklmnop"), 9)), "RENT") for _ in range(3000)]
    assert MAX_ROWS_PER_POOL / 2 < len(pooled_rows({1: many}, nothing, CATEGORIES)) <= MAX_ROWS_PER_POOL
    assert pooled_rows({1: [], 2: [entry("a", "Pottery")]}, nothing, CATEGORIES).is_empty()


def test_entries_give_way_to_what_people_here_have_labelled():
    local = labelled([("a", "QUORVEX PTY LTD", "RENT")])
    used = [entry("quorvex", "FUEL", direction="in"), entry("vex", "FUEL"), entry("", "FUEL", kind="business")]
    unused = [entry(name, "FUEL") for name in ("quorvex", "new quorvex", "uorve")]
    unused.append(entry("", "FUEL", kind="business", industry="cafe"))
    rows = pooled_rows({1: used + unused}, local, CATEGORIES)
    assert {pool_and_entry(label)[1] for label in rows["label_id"]} == {0, 1, 2}
