import io
from datetime import date, timedelta
from unittest import mock

import pytest
from django.utils import timezone

from core.jobs.models import Job
from core.jobs.runner import run_in_process
from core.jobs.time_limits import fail_overdue_jobs
from tests.factories import import_rows, make_customer, run_jobs
from tests.transactions.imports.exports import TrueRow, csv_with_ids, ofx, plain_csv
from transactions.imports import store_rows, undo_imports, uploads
from transactions.imports.match_accounts import account_named
from transactions.imports.packs import start_pack
from transactions.ledger.labels import label
from transactions.ledger.models import Category


def month(number, days=(3, 10, 17, 24)):
    """Rent once a month, and a supplier each week."""
    rows = [TrueRow(100 * number + day, date(2026, number, day), -number * 31 - day, "BEAN CO", 0) for day in days]
    return [TrueRow(100 * number, date(2026, number, 1), -900, "RAY WHITE RENT", 0), *rows]


def send(customer, text, account="Main", **options):
    place = account_named(customer, account)
    return uploads.receive(io.BytesIO(text.encode()), "a.csv", by=None, account=place, confirmed=True, **options)[0]


def outcome(customer):
    statements = customer.statements.order_by("pk").values_list("status", "added", "already_there")
    rows = customer.transactions.ready().order_by("pk")
    return list(statements), list(rows.values_list("account__name", "date", "amount", "recurrence", "category"))


MONTHS = [plain_csv(month(number)) for number in range(1, 6)]
SEQUENCES = {
    "separate months": MONTHS,
    "newest first": MONTHS[::-1],
    "an overlap": [*MONTHS[:2], plain_csv(month(2) + month(3)), MONTHS[3]],
    "a conflict": [MONTHS[0], plain_csv(month(1, days=(3, 11, 24))), MONTHS[1]],
    "a repeat under its other date": [plain_csv(month(1)), ofx(month(1)[-1:] + month(2))],
    "another account's rows": [(MONTHS[0], "Savings"), MONTHS[1], MONTHS[0], MONTHS[2]],
    "bank ids": [csv_with_ids(month(number)) for number in (1, 2, 3)],
}


@pytest.mark.parametrize("files", SEQUENCES.values(), ids=SEQUENCES)
@pytest.mark.slow
def test_files_that_wait_together_give_what_they_would_one_by_one(installed, files):
    singly, together = make_customer("Singly"), make_customer("Together")
    for customer in (singly, together):
        for file in files:
            send(customer, *([file] if isinstance(file, str) else file))
            if customer == singly:
                run_jobs()
        run_jobs()
    assert outcome(together) == outcome(singly)


@pytest.mark.parametrize("is_reviewed", [False, True])
def test_monthly_files_give_the_recurrence_of_one_file_and_an_undo_takes_it_back(customer, bookkeeper, is_reviewed):
    def rent():
        return [row.recurrence for row in customer.transactions.ready().filter(description__contains="RENT")]

    for file in MONTHS[:3]:
        last = send(customer, file)
        run_jobs()
    assert rent() == ["monthly"] * 3
    if is_reviewed:
        label(customer.transactions.all(), Category.objects.get(pk="RENT"), by=bookkeeper)
    last.refresh_from_db()
    undo_imports.undo_import(last, by=None)
    run_jobs()
    assert rent() == [""] * 2


def test_separate_files_are_classified_once_and_each_job_has_its_own_result(customer):
    statements = [send(customer, file) for file in MONTHS]
    with mock.patch.object(store_rows, "classify", wraps=store_rows.classify) as classify:
        run_in_process(Job.objects.filter(pk=statements[0].job_id))
    assert classify.call_count == 1
    results = Job.objects.filter(name="imports.import_statement").order_by("pk").values_list("result_url", flat=True)
    assert list(results) == [statement.get_absolute_url() for statement in statements]

    checks = Job.objects.filter(name="alerts.check_statement")
    run_in_process(checks.filter(pk=checks.first().pk))
    assert [job.status for job in checks] == ["done"] * len(MONTHS)


def test_an_unreadable_file_among_others_is_kept_with_its_reason(customer):
    pack, _ = start_pack(io.BytesIO(b"pack"), "pack.zip", customer=customer, by=None)
    for file in (MONTHS[0], "%PDF-1.4 and no more", MONTHS[1]):
        send(customer, file, pack=pack)
    run_jobs()
    assert (outcome(customer)[0], pack.kept_files.count()) == ([("ready", 5, 0)] * 2, 1)


@pytest.mark.parametrize("meanwhile", ["undo", "import"])
def test_a_change_while_files_are_classified_is_respected(customer, monkeypatch, meanwhile):
    statements = [send(customer, file) for file in MONTHS[:3]]
    classify_and_store = store_rows.classify_and_store

    def interrupted(*arguments):
        monkeypatch.setattr(store_rows, "classify_and_store", classify_and_store)
        classify_and_store(*arguments)
        if meanwhile == "undo":
            undo_imports.undo_import(statements[1], by=None)
        else:
            import_rows(customer, [(row.day, f"{row.dollars}.00", row.payee) for row in month(2)])

    monkeypatch.setattr(store_rows, "classify_and_store", interrupted)
    run_jobs()
    months = [day.month for day in customer.transactions.order_by("date").values_list("date", flat=True)]
    assert months == [1] * 5 + [2] * 5 * (meanwhile == "import") + [3] * 5


def test_files_whose_group_ran_out_of_time_are_each_tried_alone(customer):
    first, _, _ = (send(customer, text) for text in MONTHS[:3])

    def get_stuck(*_):
        Job.objects.update(started_at=timezone.now() - timedelta(days=1))
        fail_overdue_jobs()
        raise SystemExit

    with mock.patch.object(store_rows, "classify_and_store", get_stuck), pytest.raises(SystemExit):
        run_in_process(Job.objects.filter(pk=first.job_id))
    assert list(Job.objects.values_list("status", flat=True)) == ["queued"] * 3
    run_jobs()
    assert customer.statements.ready().count() == 3
