import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from python_calamine import CalamineWorkbook

from tests.factories import import_rows, make_customer
from tests.transactions.review.rows import among, category
from transactions.ledger import index_hints
from transactions.ledger.models import Action, Customer
from transactions.review.corrections import SplitLine, correct, split

DESCRIPTIONS = [
    "CAFÉ MÜLLER 0412",
    'SAY "HI" 100% OFF',
    "INV 5521 RIVERSIDE",
    "INV 5529 RIVERSIDE",
    "=1+1",
    "<b>A_B</b>",
]


@pytest.fixture
def rows(customer):
    return import_rows(
        customer, [(f"2026-05-{day:02}", f"-{day}.05", text) for day, text in enumerate(DESCRIPTIONS, 1)]
    )


def found(api, **filters):
    return [
        DESCRIPTIONS.index(row["description"]) for row in api.get("/api/v1/transactions/", filters).json()["results"]
    ]


def test_search_matches_any_part_in_any_case_and_takes_symbols_as_text(rows, bookkeeper, api_of):
    api = api_of(bookkeeper)
    expected = {
        "café mü": [0],
        '"hi" 100%': [1],
        "inv 5521": [2],
        "552": [2, 3],
        "%": [1],
        "a_b": [5],
        "a%b": [],
        "OR": [],
    }
    assert {text: found(api, q=text) for text in expected} == expected
    assert found(api, exact="inv 5529 riverside") == [3]


@pytest.mark.parametrize("page_rows", [0, 10**6], ids=["common", "rare"])
def test_search_finds_an_amount_as_people_type_it(customer, bookkeeper, client_of, monkeypatch, page_rows):
    monkeypatch.setattr(index_hints, "PAGE_ROWS", page_rows)
    amounts = {"Sale": "1870.00", "Rent": "-1870.00", "Near": "1870.50", "Inv 1870": "9.00", "USD 1870.00": "-2900.00"}
    import_rows(customer, [("2026-05-01", amount, text) for text, amount in amounts.items()])
    client = client_of(bookkeeper)
    for text, expected in {
        "1,870.00": {"Sale", "Rent"},
        "$1870": {"Sale", "Rent"},
        "-$1,870": {"Rent"},
        "1870.00": {"Sale", "Rent", "USD 1870.00"},
        "1870": {"Inv 1870", "USD 1870.00"},
        "1.2.3": set(),
        "9" * 30 + ".00": set(),
    }.items():
        table = client.get("/transactions/", {"q": text}).context["table"]
        assert {row.record.description for row in table.paginated_rows} == expected, text


def test_a_bookkeeper_sees_only_their_own_customers_rows(rows, make_user, api_of):
    assert found(api_of(make_user("bookkeeper", "other"))) == []


def test_exports_keep_formulas_as_text_and_amounts_exact(rows, bookkeeper, client_of):
    def download(extension):
        return client_of(bookkeeper).get("/transactions/", {"q": "=1", "export": extension}).getvalue()

    [row] = csv.DictReader(io.StringIO(download("csv").decode("utf-8-sig")))
    assert (row["description"], row["amount"]) == ("'=1+1", "-5.05")
    headings, cells = (
        CalamineWorkbook.from_filelike(io.BytesIO(download("xlsx")))
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    assert (cells[headings.index("description")], cells[headings.index("amount")]) == ("=1+1", -5.05)


def exported(client, query):
    text = client.get("/transactions/", query | {"export": "csv"}).getvalue().decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("query", [{}, {"sort": "amount"}, {"sort": "-description"}])
def test_an_export_is_in_the_order_of_the_page_and_names_its_categories(rows, bookkeeper, client_of, query):
    client = client_of(bookkeeper)
    shown = [row.record for row in client.get("/transactions/", query).context["table"].page]
    assert [(int(row["id"]), row["category_name"]) for row in exported(client, query)] == [
        (row.pk, row.category.name) for row in shown
    ]


@pytest.mark.parametrize("page_rows", [0, 10**6], ids=["common", "rare"])
def test_a_category_filter_its_export_and_its_totals_count_split_parts(
    rows, customer, bookkeeper, client_of, monkeypatch, page_rows
):
    monkeypatch.setattr(index_hints, "PAGE_ROWS", page_rows)
    client, query = client_of(bookkeeper), {"category": "GAMBLING"}
    split(rows[5], [SplitLine(category("GAMBLING"), 100), SplitLine(category("WAGES"), 505)], by=bookkeeper)
    correct(among(rows[0]), category("GAMBLING"), by=bookkeeper)
    assert [row.record for row in client.get("/transactions/", query).context["table"].page] == [rows[5], rows[0]]
    assert [row["in_filter"] for row in exported(client, query)] == ["-1.00", "-1.05"]
    toolbar = client.get(reverse("review:list_toolbar"), query | {"customer": customer.pk})
    assert "2 rows:</strong> 0.00 in, 2.05 out" in toolbar.text


def test_a_second_customer_with_a_name_or_an_abn_needs_confirming(customer, bookkeeper, make_user, client_of):
    client, abn = client_of(bookkeeper), "51 824 753 556"
    assert client.post(f"/customers/{customer.pk}/edit/", {"name": customer.name, "abn": abn}).status_code == 302
    for typed in ({"name": customer.name.upper()}, {"name": "Another", "abn": abn}):
        assert f'href="{customer.get_absolute_url()}"' in client.post("/customers/new/", typed).text
    assert Customer.objects.count() == 1
    assert client.post("/customers/new/", {"name": customer.name, "is_another": "on"}).status_code == 302
    stranger = client_of(make_user("bookkeeper", "stranger"))
    assert stranger.post("/customers/new/", {"name": customer.name}).status_code == 302


def test_one_customers_filter_is_added_up(rows, customer, bookkeeper, client_of):
    toolbar = client_of(bookkeeper).get(reverse("review:list_toolbar"), {"customer": customer.pk, "q": "riverside"})
    assert "2 rows:</strong> 0.00 in, 7.10 out (AUD)" in toolbar.text


def test_a_search_that_finds_nothing_does_not_ask_for_an_upload(rows, bookkeeper, client_of):
    assert "Nothing matches these filters" in client_of(bookkeeper).get("/transactions/", {"q": "zebra"}).text


def test_a_bad_filter_shows_no_rows_and_exports_none(rows, bookkeeper, client_of):
    client = client_of(bookkeeper)
    page = client.get("/transactions/", {"date_from": "soon"}).text
    assert "Enter a valid date" in page
    assert "RIVERSIDE" not in page
    assert client.get("/transactions/", {"date_from": "soon", "export": "csv"}).status_code == 400


def test_descriptions_are_shown_as_text(rows, bookkeeper, client_of):
    assert "&lt;b&gt;A_B" in client_of(bookkeeper).get("/transactions/").text


def test_pages_of_tied_rows_show_each_row_once(customer, bookkeeper, client_of):
    stored = import_rows(customer, [("2026-05-01", "-1.00", f"FEE {n}") for n in range(120)])
    client = client_of(bookkeeper)
    pages = [client.get("/transactions/", {"sort": "amount", "page": page}).context["table"] for page in (1, 2, 3)]
    assert [row.record for table in pages for row in table.paginated_rows] == stored


@pytest.mark.parametrize("url", ["/", "/customers/", "/transactions/", "/statements/", "/api/v1/transactions/"])
def test_the_number_of_queries_does_not_grow_with_the_rows_shown(rows, analyst, client_of, url):
    client = client_of(analyst)

    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert client.get(url).status_code == 200
        return len(captured)

    few = queries()
    for name in "AB":
        import_rows(make_customer(name), [("2026-06-01", "5.00", f"FROM {name} TRADING")])
    assert queries() == few


def test_an_action_leads_to_the_rows_that_it_changed(rows, bookkeeper, api_of):
    api = api_of(bookkeeper)
    api.post(f"/api/v1/transactions/{rows[1].pk}/labels/", {"category": "RENT"})
    api.post(f"/api/v1/transactions/{rows[4].pk}/tags/", {"name": "query"})
    assert [found(api, action=action.pk) for action in Action.objects.order_by("pk")] == [[1], [4]]


def test_real_customers_head_the_lists_and_bare_samples_end_them(installed, customer, auditor, client_of):
    shown = make_customer("Zed", is_sample=True)
    import_rows(shown, [("2026-05-01", "-1.00", "Fee")])
    bare, client = make_customer("Aardvark", is_sample=True), client_of(auditor)
    assert [row.record for row in client.get("/customers/").context["table"].rows] == [customer, shown, bare]
    assert [one for one, _ in client.get("/").context["customers"]] == [customer, shown, bare]


def test_a_filter_in_use_is_never_folded_away(installed, auditor, client_of):
    page = client_of(auditor).get("/transactions/", {"amount_min": "100"}).text
    assert page.index('name="amount_min"') < page.index('id="more-filters"') < page.index('name="amount_max"')
