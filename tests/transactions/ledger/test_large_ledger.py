"""What changes once the ledger is large. The limits are lowered, so that a few rows count as many."""

import polars as pl
import pytest
from django.db import connection
from django.db.models import CASCADE, ManyToOneRel, Q
from django.http import QueryDict

from tests.factories import import_rows
from transactions.ledger import index_hints, search, statistics, views
from transactions.ledger.amount_index import rough_amounts
from transactions.ledger.filters import PagedTransactionFilter, TransactionFilter
from transactions.ledger.labels import label
from transactions.ledger.models import Category, Transaction
from transactions.ledger.removal import delete_rows

WORDS = ["Bunnings 12", "BUNNINGS 34", "Café 100%", "Rent_a_car 002204"]


@pytest.fixture
def rows(installed, customer):
    return import_rows(customer, [(f"2026-03-{day:02}", -day, WORDS[day % 4]) for day in range(1, 21)])


@pytest.mark.parametrize("page_rows", [0, 10**6], ids=["common", "rare"])
def test_a_search_for_one_page_finds_the_same_rows(rows, monkeypatch, page_rows):
    monkeypatch.setattr(index_hints, "PAGE_ROWS", page_rows)
    for text in (
        "bunnings",
        "nings 34",
        "CAFÉ",
        "%",
        "t_a",
        "g_",
        "re",
        "nowhere",
        "220",
        "r 0022",
        "2040",
        "t 100",
        "4",
    ):
        found = Transaction.objects.filter(search.containing(text, one_page=True))
        assert set(found) == {row for row in rows if text.lower() in row.description.lower()}, text


@pytest.mark.parametrize("page_rows", [0, 10**6], ids=["common", "rare"])
def test_filters_for_one_page_find_the_same_rows(rows, monkeypatch, page_rows):
    monkeypatch.setattr(index_hints, "PAGE_ROWS", page_rows)
    monkeypatch.setattr(index_hints, "ROWS_SCANNED_FOR_A_LOOKUP", 1 if page_rows else 10**9)
    Transaction.objects.filter(pk=rows[0].pk).update(source=Transaction.Source.PERSON)
    Transaction.objects.update(category="GAMBLING")
    Transaction.objects.filter(pk__in=[rows[0].pk, rows[1].pk]).update(
        category="INCOME_INVOICE", auto_accepted=True, suburb="McLaren Vale", tag="dishonour_fee"
    )
    Transaction.objects.update(confidence=0.9, recurrence="", predicted="GAMBLING")
    Transaction.objects.filter(pk__in=[row.pk for row in rows[:3]]).update(confidence=0.2, recurrence="yearly")
    expected = {
        "confidence_max=0.2": 3,
        "confidence_max=0": 0,
        "confidence_max=0.9": 20,
        "confidence_min=0.9&confidence_max=0.9": 17,
        "confidence_min=0": 20,
        "recurrence=yearly&predicted=GAMBLING&currency=aud": 3,
        f"model_version={rows[0].model_version_id}": 20,
        "status=person": 1,
        "industry=Bakery": 20,
        "industry=mining": 0,
        "counterparty_name=bunn": 10,
        "category=GAMBLING": 18,
        "role=revenue": 2,
        "status=accepted": 2,
        "suburb=mclaren vale": 2,
        "tag=dishonour_fee": 2,
        "abn=1": 0,
        "reference=2204": 5,
        "reference=04": 5,
        "reference=04&confidence_min=0.95": 0,
        "amount_min=-10.99": 10,
        "amount_min=-11.00&amount_max=-11.00": 1,
        "amount_max=-19.01": 1,
        "amount_min=0": 0,
    }
    for filters in (TransactionFilter, PagedTransactionFilter):
        assert {query: filters(QueryDict(query)).qs.count() for query in expected} == expected


def test_rows_are_found_by_whoever_once_labelled_them(rows, analyst, bookkeeper):
    for some, by in ((rows[:3], bookkeeper), (rows[2:4], analyst)):
        label(Transaction.objects.filter(pk__in=[row.pk for row in some]), Category.objects.get(pk="RENT"), by=by)
    assert set(TransactionFilter({"labelled_by": bookkeeper.pk}).qs) == set(rows[:3])


def test_many_matches_are_counted_from_the_index_alone(rows, django_assert_num_queries):
    with django_assert_num_queries(1) as queries:
        assert not index_hints.index_hint(Q(currency=rows[0].currency), index="category", limit=5)
    assert "COUNT" in queries[0]["sql"]
    assert "JOIN" not in queries[0]["sql"]


def test_rough_amounts_keep_the_order_of_exact_ones():
    exact = pl.Series([-(10**17) - 1, -12_345, -100, -99, -1, 0, 7, 99, 109, 110, 99_999, 100_000])
    assert rough_amounts(exact).to_list() == [-(10**17), -12_000, -100, -99, -1, 0, 7, 99, 100, 110, 99_000, 100_000]


def test_a_deleted_row_leaves_the_index_of_numbers(rows, customer):
    delete_rows(Transaction.objects.all())
    [new] = import_rows(customer, [("2026-04-01", 1, "Cheque 7781")])
    assert [list(Transaction.objects.filter(search.containing(text))) for text in ("2204", "7781")] == [[], [new]]
    if connection.vendor == "sqlite":
        assert connection.cursor().execute("SELECT rowid FROM ledger_numbers('220 OR 778')").fetchall() == [(new.pk,)]


def test_an_unfiltered_sort_of_very_many_rows_starts_at_a_date_and_says_so(rows, analyst, client_of, monkeypatch):
    client = client_of(analyst)
    assert client.get("/transactions/?sort=confidence").status_code == 200
    monkeypatch.setattr(statistics, "LARGE_LEDGER_ROWS", 10)
    monkeypatch.setattr(views, "MAX_UNINDEXED_SORT", 5)
    page = client.get("/transactions/?sort=confidence&q=", follow=True)
    assert "only those from 15 Mar 2026 are sorted" in page.text
    assert len(page.context["table"].paginated_rows) == 6
    assert len(client.get("/transactions/?sort=confidence&date_from=2026-01-01").context["table"].paginated_rows) == 20


def test_a_large_import_tells_the_planner(installed, customer, monkeypatch):
    monkeypatch.setattr(statistics, "LARGE_LEDGER_ROWS", 3)
    import_rows(customer, [(f"2026-03-0{day}", -day, "Rent") for day in range(1, 8)])
    known = {
        "sqlite": "SELECT stat FROM sqlite_stat1 WHERE idx = 'transaction_date'",
        "postgresql": "SELECT reltuples::text FROM pg_class WHERE relname = 'ledger_transaction'",
    }
    with connection.cursor() as cursor:
        cursor.execute(known[connection.vendor])
        assert cursor.fetchone()[0].split()[0] == "7"


def test_whatever_refers_to_a_row_is_meant_to_go_with_it():
    links = [link for link in Transaction._meta.get_fields(include_hidden=True) if isinstance(link, ManyToOneRel)]
    assert {link.on_delete for link in links} == {CASCADE}, "`delete_rows` deletes them all."
