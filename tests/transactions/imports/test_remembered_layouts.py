from pathlib import Path

import pytest
from django.core.files.base import ContentFile

from tests.factories import make_customer, run_jobs
from transactions.imports import uploads
from transactions.imports.match_accounts import account_named
from transactions.imports.undo_imports import undo_import

NUMBERED, COMMBANK, CARD, ANZ = (
    (Path(__file__).with_name("pairs") / f"layout-{name}.csv").read_bytes()
    for name in ("numbered", "commbank", "card", "anz")
)
MONEY_OUT = {"date": 0, "debit": 1, "description": 2}


def send(data, customer, account="Main"):
    statement, _ = uploads.receive(ContentFile(data), "a.csv", by=None, account=account_named(customer, account))
    run_jobs()
    statement.refresh_from_db()
    return statement


def confirm(statement, mapping=None):
    if statement.status == "waiting":
        uploads.confirm(statement, by=None, customer=None, account=None, mapping=mapping)
        run_jobs()
        statement.refresh_from_db()
    return statement


def signs(statement):
    return tuple(statement.transactions.filter(**{f"amount__{side}": 0}).count() for side in ("lt", "gt"))


def test_the_next_file_of_the_account_is_read_the_same_way_and_says_so(customer):
    first = confirm(send(CARD, customer), MONEY_OUT)
    second = send(CARD.replace(b"/03/", b"/04/"), customer)
    assert (signs(second), "confirmed earlier for Main were used" in second.warnings[0]) == ((4, 0), True)
    undo_import(first, by=None)
    assert send(CARD.replace(b"/03/", b"/05/"), customer).status == "waiting"


def test_an_answer_passes_to_no_other_account_or_customer(customer):
    confirm(send(CARD, customer), MONEY_OUT)
    assert [send(CARD, *place).status for place in [(customer, "Savings"), (make_customer("Birch"),)]] == [
        "waiting"
    ] * 2


@pytest.mark.parametrize("is_same_account", [False, True])
@pytest.mark.parametrize(
    ("first", "mapping", "second", "counts"), [(NUMBERED, None, COMMBANK, (41, 11)), (CARD, MONEY_OUT, ANZ, (2, 4))]
)
def test_another_banks_file_of_the_same_shape_has_its_own_reading(
    customer, first, mapping, second, counts, is_same_account
):
    confirm(send(first, customer), mapping)
    statement = confirm(send(second, customer if is_same_account else make_customer("Birch")))
    assert signs(statement) == counts
    assert ("were not used" in " ".join(statement.warnings)) == is_same_account
