from django.db import transaction

from tests.factories import import_rows, make_customer
from transactions.ledger.models import Statement
from transactions.ledger.row_versions import rows_version

ROWS = [("2026-03-13", "-5.00", "COFFEE"), ("2026-03-14", "-7.00", "CAKE")]


def test_every_change_to_a_customers_rows_gives_a_new_version(customer):
    seen = [rows_version(customer.pk)]
    for change in (
        lambda: import_rows(customer, ROWS),
        lambda: customer.transactions.filter(amount=-500).update(kind="lender"),
        lambda: customer.transactions.filter(amount=-500).update(kind="person"),
        lambda: customer.transactions.filter(amount=-500).delete(),
        lambda: Statement.objects.update(status=Statement.Status.REMOVING),
    ):
        change()
        seen.append(rows_version(customer.pk))
    assert len(set(seen)) == len(seen)


def test_another_customers_import_and_a_change_that_is_rolled_back_leave_it(customer):
    import_rows(customer, ROWS)
    before = rows_version(customer.pk)
    import_rows(make_customer("Finch Cafe"), ROWS)
    with transaction.atomic():
        customer.transactions.update(kind="lender")
        transaction.set_rollback(True)
    assert rows_version(customer.pk) == before
