"""Labels for tests of datasets, training and governance."""

from django.db.models import F

from tests.factories import import_rows, make_customer
from transactions.ledger.labels import label
from transactions.ledger.models import Action, Category, Transaction

ODD_PAYEE = "DIRECT DEBIT ZORBLAT QUENDLE"


def give(rows, code, *, by, kind=Action.Kind.IMPORT):
    chosen = Transaction.objects.filter(pk__in=[row.pk for row in rows])
    return label(chosen, Category.objects.get(pk=code), by=by, kind=kind)


def pays_odd_payee(name, *, times=8, **details):
    """A new customer's monthly rows for a payee that no model has seen."""
    cents = sum(name.encode()) % 100
    rows = [(f"2026-{month:02}-15", f"-8{month}.{cents:02}", ODD_PAYEE) for month in range(1, times + 1)]
    return import_rows(make_customer(name, **details), rows)


def teach_odd_payee(*, by, customers=6):
    """Several customers give the payee a category that the starter does not, which is returned."""
    rows = [row for number in range(customers) for row in pays_odd_payee(f"Firm {number} Pty Ltd")]
    code = Category.objects.filter(direction="out").exclude(pk__in={row.predicted_id for row in rows}).first().code
    give(rows, code, by=by)
    assert not Transaction.objects.reviewed().filter(category=F("predicted")).exists()
    return code
