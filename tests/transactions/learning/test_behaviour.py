"""Stored rows follow their customer's other rows and accounts."""

import pytest

from tests.factories import import_rows, run_jobs
from tests.ml.behaviour.ledger import series, year
from transactions.imports.undo_imports import undo_import
from transactions.learning.labelled_rows import labelled_rows
from transactions.ledger.labels import label
from transactions.ledger.models import Category


def as_file(rows):
    return [
        (day.isoformat(), f"{dollars:.2f}", text)
        for day, dollars, text in rows.select("date", "dollars", "description").iter_rows()
    ]


@pytest.fixture
def rows():
    return year(
        series("Direct Credit HALVARD PL", 40_000.0, [100]),
        series("Direct Debit HALVARD PL", -905.5, range(107, 364, 7)),
    ).sort("date")


def test_a_credit_becomes_a_loan_when_its_instalments_are_imported_and_not_once_they_are_undone(
    customer, rows, analyst
):
    early, late = (rows.filter(is_early == (rows["day"] <= 101)) for is_early in (True, False))
    import_rows(customer, as_file(early))
    advance = customer.transactions.get(amount=40_000_00)
    alone = advance.probabilities.get("FUNDING", 0)

    statement = import_rows(customer, as_file(late))[0].statement
    advance.refresh_from_db()
    assert advance.category_id == "FUNDING"
    assert advance.probabilities["FUNDING"] > alone + 0.2

    undo_import(statement, by=analyst)
    run_jobs()
    advance.refresh_from_db()
    assert advance.probabilities.get("FUNDING", 0) == alone


def test_a_dataset_freezes_the_behaviour_that_unlabelled_rows_showed(customer, rows, bookkeeper):
    import_rows(customer, as_file(rows))
    label(customer.transactions.filter(amount=40_000_00), Category.objects.get(pk="FUNDING"), by=bookkeeper)
    assert labelled_rows(sample=False)["behaviour"].struct.field("instalments").to_list() == [37]
