import polars as pl
import pytest

from ml.behaviour.facts import with_behaviour
from tests.ml.behaviour.ledger import series, year

ADVANCE = series("Direct Credit HALVARD PL", 40_000.0, [100])
INSTALMENTS = series("Direct Debit HALVARD PL", -905.5, range(107, 364, 7))
SHOPPING = [
    ("second", day, -40.0 - day, f"VISA PURCHASE {shop}")
    for day, shop in enumerate(["COLES", "ALDI", "KMART", "WOOLWORTHS", "BIG W", "NETFLIX", "MYER", "IGA"] * 3)
]


def facts(rows, place=0):
    return with_behaviour(rows)["behaviour"][place]


def test_instalments_know_their_advance_and_it_knows_them():
    advance, instalment = (facts(year(ADVANCE, INSTALMENTS), place) for place in (0, 1))
    for found in (advance, instalment):
        assert (found["instalments"], found["instalment_wait"], found["advance"]) == (37, 7, 40_000_00)
    assert (advance["count"], advance["count_back"], instalment["began"]) == (1, 37, True)


def test_instalments_that_were_already_running_have_no_advance():
    running = series("Direct Debit HALVARD PL", -905.5, range(2, 364, 7))
    assert facts(year(running, series("Direct Credit HALVARD PL", 40_000.0, [0])))["advance"] is None


def test_a_leg_is_in_another_account_of_the_same_customer():
    sent, received = series("ONLINE 99120", -750.0, [30]), series("DEPOSIT 4471", 750.0, [31], "saver")
    assert facts(year(sent, received))["leg"] == "savings"
    assert facts(pl.concat([year(sent), year(received, customer="b")]))["leg"] == ""


@pytest.mark.parametrize(
    ("balance", "stated", "expected"), [(-900, "", "card"), (900, "", "household"), (900, "trading", "trading")]
)
def test_an_accounts_type_comes_from_its_rows_unless_it_is_stated(balance, stated, expected):
    rows = year(SHOPPING).with_columns(balance=balance, account_type=pl.lit(stated))
    assert facts(rows)["account_type"] == expected


def test_an_extract_has_no_behaviour():
    rows = year()
    assert facts(rows) is not None
    for extract in (rows.head(30), rows.filter(pl.col("amount") < 0), rows.gather_every(5)):
        assert with_behaviour(extract)["behaviour"].null_count() == len(extract)


def test_behaviour_depends_on_neither_the_order_of_rows_nor_the_batch():
    rows = year(ADVANCE, INSTALMENTS, SHOPPING)
    whole = with_behaviour(rows)["behaviour"]
    others = pl.concat([year(customer="b"), rows.reverse()])
    assert with_behaviour(rows.head(60), others)["behaviour"].equals(whole.head(60))
