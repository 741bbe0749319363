import pytest
from bs4 import BeautifulSoup

from casemanager.search.matches import SHOWN
from lending.cases.models import Case
from tests.factories import make_customer


def menu(client, url="/"):
    """The titles that show without a click, and the headings that are folded."""
    page = BeautifulSoup(client.get(url).text, "html.parser").select_one("#menu")
    folded = [section.extract().summary.text for section in page.select("details:not([open])")]
    return [link.text for link in page.select("a")], folded


def test_an_analysts_menu_leads_with_cases_and_folds_the_models_tools(installed, analyst, client_of):
    shown, folded = menu(client_of(analyst))
    assert shown[:2] == ["My work", "Cases"]
    assert folded == ["Model tools", "System"]
    assert "Governance" not in shown
    assert "Governance" in menu(client_of(analyst), "/evidence/")[0]


def test_each_role_has_its_own_day_open(installed, admin, bookkeeper, client_of):
    assert {"Users", "Review"} & set(menu(client_of(admin))[0]) == {"Users"}
    assert {"Cases", "Users", "Review"} & set(menu(client_of(bookkeeper))[0]) == {"Review"}


@pytest.fixture
def case(db, analyst):
    make_customer("Harbour Plumbing", owners="Ada Lindqvist")
    wren = make_customer(trading_name="The Crumb", owners="Ada Okafor\nTom Reyes", abn="51824753556", by=analyst)
    return Case.objects.create(pk=7041, customer=wren, application_id="LN-2291", term_months=12, rate=10)


def found(api, text):
    answer = api.get("/api/v1/search/", {"q": text}).json()
    return [one["id"] for one in answer["customers"]], [one["id"] for one in answer["cases"]]


def test_it_finds_customers_owners_references_and_numbers(case, analyst, api_of, client_of):
    api = api_of(analyst)
    for text in ("wren street", "CRUMB", "Okafor, Ada", "51 824 753 556"):
        assert found(api, text) == ([case.customer_id], [case.pk]), text
    for text in ("LN-2291", "ln-22", "7041", "#7041", "Case 7041"):
        assert found(api, text) == ([], [case.pk]), text
    for text in ("%", ",", "9" * 30, "704", "⁵"):
        assert found(api, text) == ([], []), text
    assert f'href="{case.get_absolute_url()}"' in client_of(analyst).get("/search/", {"q": "okafor"}).text


def test_an_exact_reference_comes_before_later_cases_that_contain_it(case, analyst, api_of):
    for number in range(SHOWN + 1):
        Case.objects.create(
            pk=8000 + number, customer=case.customer, application_id=f"LN-2291{number}", term_months=1, rate=1
        )
    answer = api_of(analyst).get("/api/v1/search/", {"q": "LN-2291"}).json()
    assert (answer["cases"][0]["id"], len(answer["cases"]), answer["has_more"]) == (case.pk, SHOWN, True)


def test_a_bookkeeper_finds_their_own_customers_and_no_case(case, bookkeeper, api_of, client_of):
    api = api_of(bookkeeper)
    assert found(api, "okafor") == ([], [])
    assert "Wren" not in client_of(bookkeeper).get("/search/", {"q": "okafor"}).text
    case.customer.assignees.add(bookkeeper)
    assert found(api, "ada") == ([case.customer_id], [])
    assert found(api, "LN-2291") == found(api, "7041") == ([], [])


def test_a_search_that_is_too_long_is_refused(analyst, client_of):
    assert client_of(analyst).get("/search/", {"q": "a " * 200}).status_code == 400
