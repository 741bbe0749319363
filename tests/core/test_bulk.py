import pytest
from django.db import DatabaseError, connection, transaction
from django.db.models import F

from core.db import bulk
from transactions.ledger.models import Customer

pytestmark = pytest.mark.django_db
NAMES = ['Zoë "Z" O\'Hara', "Back\\slash, {x}", "Two\nlines 🙂", "007"]


def test_rows_are_found_by_any_number_of_texts_or_ids():
    ids = [customer.pk for customer in Customer.objects.bulk_create(Customer(name=name) for name in NAMES)]
    customers = Customer.objects.order_by("pk")
    absent = [f"Nobody {number}" for number in range(70_000)]
    assert bulk.load_where_in(customers, "name", NAMES + absent, "name")["name"].to_list() == NAMES
    assert bulk.load_where_in(customers, "pk", ids[1:], "name")["name"].to_list() == NAMES[1:]
    assert bulk.load_where_in(customers, "name", [], "name").is_empty()


@pytest.mark.skipif(connection.vendor == "sqlite", reason="It gives null for a division by zero.")
def test_an_error_after_the_first_rows_is_not_taken_for_their_end():
    *_, last = Customer.objects.bulk_create(Customer(name=name) for name in NAMES)
    with pytest.raises(DatabaseError), transaction.atomic():
        bulk.load(Customer.objects.annotate(share=1 / (F("pk") - last.pk)), "share")
    assert len(bulk.load(Customer.objects.all(), "id")) == len(NAMES)
