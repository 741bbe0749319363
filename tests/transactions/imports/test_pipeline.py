import io
from datetime import date

import pytest
from django.core.files.storage import default_storage

from core.jobs.models import Job
from core.jobs.runner import claim
from tests.factories import import_rows, statement_file
from transactions.imports import (
    pipeline,
    read_parts,
    read_uploads,
    store_rows,
    undo_imports,
    uploads,
)
from transactions.imports.ingest import ingest
from transactions.imports.periods import covered_periods, gaps_between
from transactions.ledger.models import Account, Coverage, Transaction

ROWS = [(f"2026-03-{day:02}", f"-{day}.00", f"SHOP {chr(64 + day)}") for day in range(1, 7)]


def half_imported(customer, rows):
    """A statement whose rows are stored, but whose worker has yet to make it ready."""
    statement, _ = uploads.receive(statement_file(rows), "a.csv", by=None, customer=customer, default_account=True)
    run = claim(statement.job_id)
    read_parts.read_file(run, statement)
    pipeline.import_part(run, statement.parts.get())
    return statement, run


def test_rows_stay_invisible_until_the_import_ends_and_a_rerun_stores_each_once(customer):
    half_imported(customer, ROWS)
    assert (Transaction.objects.count(), Transaction.objects.ready().count()) == (6, 0)
    assert ingest(statement_file(ROWS), "a.csv", customer=customer).added == 6
    assert Transaction.objects.count() == Transaction.objects.ready().count() == 6


def test_of_two_imports_at_once_the_later_is_compared_again(customer):
    slow, run = half_imported(customer, ROWS[:4])
    ingest(statement_file(ROWS[2:]), "b.csv", customer=customer)
    run.execute()
    slow.refresh_from_db()
    assert (slow.added, slow.already_there, Transaction.objects.count()) == (2, 2, 6)


@pytest.mark.slow
def test_a_large_file_is_shared_out_by_customer(installed, monkeypatch, django_capture_on_commit_callbacks):
    monkeypatch.setattr(read_uploads, "PART_BYTES", 1000)
    lines = [f"Firm {chr(65 + n % 6)},2026-03-{n // 6 + 1:02},-{n}.00,PAYMENT TO SHOP" for n in range(120)]
    with django_capture_on_commit_callbacks(execute=True):
        done = ingest(io.BytesIO("\n".join(["Customer,Date,Amount,Description", *lines]).encode()), "extract.csv")
    assert (done.added, Account.objects.count()) == (120, 6)
    assert Job.objects.filter(name__endswith="import_part").count() > 1
    assert not default_storage.exists(f"parts/{done.statement.pk}")


def test_a_gap_is_a_stretch_that_no_statement_or_balance_vouches_for():
    def march(start, end, opening=None, closing=None):
        return Coverage(start=date(2026, 3, start), end=date(2026, 3, end), opening=opening, closing=closing)

    periods = covered_periods([march(1, 5), march(6, 9, closing=70), march(14, 18, opening=70), march(25, 30)])
    assert gaps_between(periods) == [(date(2026, 3, 19), date(2026, 3, 24))]


def test_a_finished_part_is_left_alone_when_its_job_runs_again(customer):
    """Meanwhile, the worker of another part may make the statement ready with these very rows."""
    statement, run = half_imported(customer, ROWS)
    stored = set(Transaction.objects.values_list("pk", flat=True))
    run.execute()
    assert set(statement.transactions.ready().values_list("pk", flat=True)) == stored


@pytest.mark.slow
def test_every_file_that_held_a_replaced_row_can_bring_it_back(customer):
    import_rows(customer, ROWS[:5])
    import_rows(customer, ROWS)
    [replacement] = import_rows(customer, [*ROWS[:2], ("2026-03-03", "-30.00", "SHOP C"), *ROWS[3:]], keep="file")
    undo_imports.undo_import(replacement.statement, by=None)
    assert [row.amount for row in import_rows(customer, ROWS, keep="file")] == [-300]


@pytest.mark.django_db(transaction=True)
def test_customers_classified_in_batches_by_a_thread_get_the_same_rows(installed, monkeypatch):
    def imported(firm):
        lines = [f"{firm} {n % 3},2026-03-{n // 3 + 1:02},-{n}.00,PAYMENT TO SHOP {chr(65 + n % 7)}" for n in range(60)]
        done = ingest(io.BytesIO("\n".join(["Customer,Date,Amount,Description", *lines]).encode()), "extract.csv")
        compared = ("line", "wording__text", "counterparty__key", "recurrence", "predicted")
        return list(done.statement.transactions.order_by("pk").values_list(*compared))

    whole = imported("Firm")
    monkeypatch.setattr(store_rows, "BATCH_ROWS", 25)
    assert imported("Shop") == whole
