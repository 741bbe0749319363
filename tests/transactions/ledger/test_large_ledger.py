"""What changes once the ledger is large. The limits are lowered, so that a few rows count as many."""

import pytest
from django.db import connection

from tests.factories import import_rows
from transactions.ledger import paging, search, sizes, views
from transactions.ledger.filters import PagedTransactionFilter, TransactionFilter
from transactions.ledger.models import Transaction

WORDS = ["Bunnings 12", "BUNNINGS 34", "Café 100%", "Rent_a_car"]


@pytest.fixture
def rows(installed, customer):
    return import_rows(customer, [(f"2026-03-{day:02}", -day, WORDS[day % 4]) for day in range(1, 21)])


@pytest.mark.parametrize("page_rows", [0, 10**6], ids=["common", "rare"])
def test_a_search_for_one_page_finds_the_same_rows(rows, monkeypatch, page_rows):
    monkeypatch.setattr(paging, "PAGE_ROWS", page_rows)
    for text in ("bunnings", "nings 34", "CAFÉ", "%", "t_a", "g_", "re", "nowhere"):
        found = Transaction.objects.filter(search.containing(text, one_page=True))
        assert set(found) == {row for row in rows if text.lower() in row.description.lower()}, text


def test_filters_for_one_page_find_the_same_rows(rows):
    Transaction.objects.filter(pk=rows[0].pk).update(source=Transaction.Source.PERSON)
    queries = [{"status": "person"}, {"industry": "Bakery"}, {"industry": "mining"}, {"counterparty_name": "bunn"}]
    found = [set(PagedTransactionFilter(query).qs) for query in queries]
    assert found == [set(TransactionFilter(query).qs) for query in queries]
    assert list(map(len, found)) == [1, 20, 0, 10]


def test_an_unfiltered_sort_of_very_many_rows_starts_at_a_date_and_says_so(rows, analyst, client_of, monkeypatch):
    client = client_of(analyst)
    assert client.get("/transactions/?sort=amount").status_code == 200
    monkeypatch.setattr(sizes, "LARGE", 10)
    monkeypatch.setattr(views, "SORTED_UNFILTERED", 5)
    page = client.get("/transactions/?sort=amount&q=", follow=True)
    assert "only those from 15 Mar 2026 are sorted" in page.text
    assert len(page.context["table"].paginated_rows) == 6
    assert len(client.get("/transactions/?sort=amount&date_from=2026-01-01").context["table"].paginated_rows) == 20


def test_a_large_import_tells_the_planner(installed, customer, monkeypatch):
    monkeypatch.setattr(sizes, "LARGE", 3)
    import_rows(customer, [(f"2026-03-0{day}", -day, "Rent") for day in range(1, 8)])
    known = {
        "sqlite": "SELECT stat FROM sqlite_stat1 WHERE idx = 'transaction_date'",
        "postgresql": "SELECT reltuples::text FROM pg_class WHERE relname = 'ledger_transaction'",
    }
    with connection.cursor() as cursor:
        cursor.execute(known[connection.vendor])
        assert cursor.fetchone()[0].split()[0] == "7"
