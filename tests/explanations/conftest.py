import pytest

from tests.factories import import_rows, make_customer
from transactions.ledger.labels import label
from transactions.ledger.models import Action, Category, Transaction

ROWS = [
    ("2026-03-02", "612.40", "EFTPOS SETTLEMENT 3108"),
    ("2026-03-03", "25000.00", "DIRECT CREDIT PROSPA ADVANCE 77120"),
    ("2026-03-04", "-310.00", "VISA PURCHASE ZORBLAT HOLDINGS 4411"),
    ("2026-03-11", "-295.50", "VISA PURCHASE ZORBLAT HOLDINGS 5120"),
    ("2026-03-18", "-302.10", "VISA PURCHASE ZORBLAT HOLDINGS 6003"),
    ("2026-03-19", "-40.00", "SPORTSBET <b>MELBOURNE</b>"),
    ("2026-03-20", "-12.00", ""),
]


@pytest.fixture
def rows(customer):
    """Takings, a loan, three payments to one stranger, a bet, and a row with no description."""
    return import_rows(customer, ROWS)


@pytest.fixture
def other_customer(installed):
    """One that `bookkeeper` may not see."""
    return make_customer("Quoll Lane Joinery")


@pytest.fixture
def give(analyst):
    def give_label(rows, code, kind=Action.Kind.SINGLE):
        chosen = Transaction.objects.filter(pk__in=[row.pk for row in rows])
        return label(chosen, Category.objects.get(code=code), by=analyst, kind=kind)

    return give_label
