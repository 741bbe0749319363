import pytest

from tests.factories import import_rows
from tests.transactions.review.rows import weekly


@pytest.fixture
def payments(customer):
    """Six weekly payments to a business that no model has heard of."""
    return import_rows(customer, weekly(6, "-240.00", "Direct Debit 402117 QUORVEX HOLDINGS 88213"))
