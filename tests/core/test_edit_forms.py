import re

import pytest

from casemanager.privacy.models import Retention
from core.web.edit_forms import CHANGED_SINCE
from transactions.review.models import Rule

LIMITS = {"wording": 5, "mix": 15, "rate": 10, "alerts": 2, "fairness": 10, "stress": 10, "material": 0}


def opened(client, path):
    """What a browser would send back from the page, besides what is typed."""
    return {"seen": re.search(r'name="seen" value="(\w+)"', client.get(path).text)[1]}


def test_a_page_left_open_does_not_give_a_leaver_their_access_back(admin, analyst, client_of):
    client, path = client_of(admin), f"/users/{analyst.pk}/"
    page = opened(client, path) | {"role": "analyst"}
    assert client.post(path, page).status_code == 302
    refused = client.post(path, page | {"is_active": "on", "email": "kit@example.com"})
    assert (refused.status_code, CHANGED_SINCE in refused.text, "kit@example.com" in refused.text) == (400, True, True)
    analyst.refresh_from_db()
    assert not analyst.is_active


def test_a_page_left_open_does_not_shorten_a_retention_period(admin, client_of):
    client, path = client_of(admin), "/retention/edit/"
    page = opened(client, path)
    client.post(path, page | {"decision_years": 10})
    client.post(path, page | {"decision_years": 7, "idle_years": 4})
    assert (Retention.in_force().decision_years, Retention.in_force().idle_years) == (10, None)


@pytest.mark.parametrize(
    ("role", "path", "first", "second"),
    [
        ("admin", "/users/two-step/", {"roles": ["analyst"]}, {"roles": ["auditor"]}),
        ("admin", "/governance/limits/", LIMITS | {"train_after": 50}, LIMITS | {"train_after": 60}),
        ("analyst", "/customers/{}/edit/", {"name": "Wren"}, {"name": "Wren Street"}),
    ],
)
def test_a_stale_form_is_refused_until_it_is_opened_again(customer, make_user, client_of, role, path, first, second):
    client, path = client_of(make_user(role)), path.format(customer.pk)
    page = opened(client, path)
    assert client.post(path, page | first).status_code == 302
    assert CHANGED_SINCE in client.post(path, page | second).text
    assert client.post(path, opened(client, path) | second).status_code == 302


def test_a_page_left_open_does_not_give_a_customer_back_to_a_bookkeeper(customer, admin, bookkeeper, client_of):
    client, path = client_of(admin), f"/customers/{customer.pk}/assign/"
    customer.assignees.add(bookkeeper)
    page = opened(client, path)
    client.post(path, page)
    assert CHANGED_SINCE in client.post(path, page | {"assignees": [bookkeeper.pk]}).text
    assert not customer.assignees.exists()


def test_a_stale_rule_is_refused(customer, analyst, client_of):
    client, rule = client_of(analyst), {"customer": customer.pk, "text": "harbour", "category": "RENT"}
    client.post("/rules/new/", rule)
    page = opened(client, path := Rule.objects.get().get_absolute_url()) | rule
    assert client.post(path, page | {"text": "harbour realty"}).status_code == 302
    assert CHANGED_SINCE in client.post(path, page | {"category": "SUPPLIERS"}).text


def test_a_page_left_open_does_not_put_back_the_amount_asked_for(customer, analyst, api_of, client_of):
    request = {"customer": customer.pk, "amount": "50000", "term_months": 24, "rate": "15"}
    opened_case = api_of(analyst).post("/api/v1/cases/open/", request, format="json").json()
    client, path = client_of(analyst), f"/cases/{opened_case['id']}/edit/"
    page = opened(client, path) | {name: opened_case[name] for name in ("applied_on", "amount", "term_months", "rate")}
    assert client.post(path, page | {"amount": "30000"}).status_code == 302
    assert CHANGED_SINCE in client.post(path, page | {"term_months": 36}).text
