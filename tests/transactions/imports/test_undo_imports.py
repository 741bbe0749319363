import pytest
from django.core.files.storage import default_storage

from core.errors import InputError
from tests.factories import import_rows, run_jobs, statement_file
from transactions.alerts.models import FraudLabel
from transactions.imports import undo_imports, uploads
from transactions.imports.ingest import ingest
from transactions.ledger.labels import label
from transactions.ledger.models import Account, Category, Statement, Transaction
from transactions.review.models import Note
from transactions.review.notes import add_note

ROWS = [(f"2026-03-0{day}", f"-{day}.00", f"SHOP {chr(64 + day)}") for day in range(1, 7)]


def sent(customer, amount, keep=None):
    """The same days again, with `amount` on the third, or with None no row on it. Each file differs from the last."""
    third = [] if amount is None else [(ROWS[2][0], f"-{amount}.00", "SHOP C")]
    spaced = [(day, amount, text + "." * Statement.objects.count()) for day, amount, text in ROWS[3:]]
    import_rows(customer, [*ROWS[:2], *third, *spaced], keep=keep)
    return Statement.objects.latest("pk")


def amounts():
    return [-row.amount // 100 for row in Transaction.objects.ready().in_order()]


def test_undoing_keeps_the_rows_that_another_file_also_holds(customer, bookkeeper):
    first = import_rows(customer, ROWS[:4])
    import_rows(customer, ROWS[2:])
    label(Transaction.objects.filter(pk__in=[first[0].pk, first[3].pk]), Category.objects.get(pk="RENT"), by=bookkeeper)
    statement = first[0].statement
    assert undo_imports.preview_undo(statement, by=bookkeeper) == undo_imports.UndoPreview(rows=2, reviewed=1, kept=2)

    undo_imports.undo_import(statement, by=bookkeeper)
    kept = Transaction.objects.ready().order_by("date")
    assert [(row.line, row.source) for row in kept] == [(2, "model"), (3, "person"), (4, "model"), (5, "model")]
    run_jobs()
    assert (Transaction.objects.count(), Statement.objects.count()) == (4, 1)
    assert not default_storage.exists(statement.file.name)


@pytest.mark.parametrize(
    ("files", "undone", "left"),
    [
        ([(3, None), (30, "file")], [1], [3]),
        ([(3, None), (None, "file")], [1], [3]),
        ([(3, None), (3, None), (30, "file")], [2, 0], [3]),
        ([(3, None), (30, "file"), (30, None)], [1], [30]),
        ([(3, None), (None, "file"), (None, None)], [1], []),
        ([(3, None), (30, "file"), (40, "file")], [1, 2], [3]),
        ([(3, None), (30, "file"), (40, "stored")], [1], [3]),
        ([(3, None), (30, "stored"), (40, "stored")], [0], [30]),
        ([(3, None), (3, None), (30, "stored")], [0], [3]),
    ],
)
def test_rows_come_back_once_nothing_outranks_them(customer, files, undone, left):
    statements = [sent(customer, amount, keep) for amount, keep in files]
    for position in undone:
        undo_imports.undo_import(statements[position], by=None)
        run_jobs()
    assert amounts() == [1, 2, *left, 4, 5, 6]


def test_the_pages_say_what_was_set_aside(customer, bookkeeper, client_of):
    first, _, last = sent(customer, 3), sent(customer, 3), sent(customer, 30, "file")
    client = client_of(bookkeeper)
    assert "1 of this file's rows is set aside" in client.get(first.get_absolute_url()).text
    assert "1 row of other statements gave way" in client.get(f"/statements/{last.pk}/undo/").text


def test_an_emptied_account_goes_unless_a_person_described_it(customer):
    [row] = import_rows(customer, ROWS[:1], account="Savings")
    found = ingest(statement_file(ROWS[1:]), "other.csv", customer=customer).statement
    assert Account.objects.count() == 2
    for statement in (row.statement, found):
        undo_imports.undo_import(statement, by=None)
    run_jobs()
    assert list(Account.objects.all()) == [row.account]


def test_only_an_analyst_can_undo_fraud_labels_and_is_warned(customer, bookkeeper, analyst, client_of):
    [row] = import_rows(customer, ROWS[:1])
    FraudLabel.objects.create(transaction=row, verdict="fraud", source="person")
    with pytest.raises(InputError, match="only an analyst"):
        undo_imports.undo_import(row.statement, by=bookkeeper)
    assert "1 of them has a fraud label" in client_of(analyst).get(f"/statements/{row.statement_id}/undo/").text


def test_a_restored_first_day_does_not_shut_out_the_rest_of_that_day(customer):
    import_rows(customer, ROWS[2:])
    [altered] = import_rows(customer, [(ROWS[2][0], "-30.00", "SHOP C"), *ROWS[3:]], keep="file")
    import_rows(customer, [*ROWS[:2], (ROWS[2][0], "-7.00", "SHOP G"), *ROWS[2:4]], keep="stored")
    undo_imports.undo_import(altered.statement, by=None)
    run_jobs()
    assert amounts() == [1, 2, 7, 3, 4, 5, 6]


def test_a_bookkeeper_cannot_replace_a_row_that_has_a_fraud_label(customer, bookkeeper):
    FraudLabel.objects.create(transaction=import_rows(customer, ROWS)[2], verdict="fraud", source="person")
    with pytest.raises(InputError, match="held"):
        sent(customer, 30)
    with pytest.raises(InputError, match="only an analyst"):
        uploads.release(Statement.objects.latest("pk"), by=bookkeeper, keep="file")


def test_a_fraud_label_that_is_given_while_a_file_is_held_holds_it_again(customer, bookkeeper, analyst):
    disputed = import_rows(customer, ROWS)[2]
    with pytest.raises(InputError, match="held"):
        sent(customer, 30)
    FraudLabel.objects.create(transaction=disputed, verdict="fraud", source="person")
    for user, third in ((bookkeeper, 3), (analyst, 30)):
        uploads.release(Statement.objects.latest("pk"), by=user, keep="file")
        run_jobs()
        assert amounts()[2] == third


def test_a_replaced_row_comes_back_with_peoples_work_on_it(customer, analyst):
    row = import_rows(customer, ROWS)[2]
    label(Transaction.objects.filter(pk=row.pk), Category.objects.get(pk="RENT"), by=analyst, note="The shed")
    add_note(Transaction.objects.filter(pk=row.pk), "Ask Ann.", by=analyst)
    FraudLabel.objects.create(transaction=row, verdict="genuine", source="person")
    replacement = sent(customer, 30, "file")
    assert not Note.objects.exists()
    undo_imports.undo_import(replacement, by=None)
    run_jobs()
    back = Transaction.objects.ready().get(amount=-300)
    assert (back.category_id, back.source, back.label.note, back.label.action.by) == (
        "RENT",
        "person",
        "The shed",
        analyst,
    )
    assert (back.notes.get().text, back.fraud_marks.get().verdict) == ("Ask Ann.", "genuine")
    assert back.first_review.predicted_id == row.predicted_id
