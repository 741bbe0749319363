"""A misspelt name must not look like a success."""

import pytest

from transactions.learning.models import ModelVersion


@pytest.mark.parametrize("path", ["audit/verify/?haed=1:abc", "governance/live/?on=2020-01-01", "search/?q=wren&x=1"])
def test_an_unknown_query_parameter_is_refused(admin, api_of, path):
    response = api_of(admin).get(f"/api/v1/{path}")
    assert (response.status_code, "There is no filter called" in response.text) == (400, True)


def test_a_path_that_takes_no_query_refuses_one_before_it_acts(customer, analyst, api_of):
    api, url = api_of(analyst), f"/api/v1/customers/{customer.pk}/"
    refusal = {"detail": "There is no filter called dry_run. This takes none."}
    assert api.patch(f"{url}?dry_run=1", {"industry": "Mining"}, format="json").json() == refusal
    assert api.get("/api/v1/cases/1/figures/?dry_run=1").json() == refusal
    assert api.head(f"{url}?dry_run=1").status_code == 400
    assert api.get(f"{url}?format=json").json()["industry"] != "Mining"


def test_a_missing_login_role_or_method_is_reported_before_an_unknown_query(client, bookkeeper, api_of):
    assert client.get("/api/v1/customers/?x=1").status_code == 401
    assert api_of(bookkeeper).get("/api/v1/audit/?x=1").status_code == 403
    assert api_of(bookkeeper).options("/api/v1/customers/?x=1").status_code == 405
    assert api_of(bookkeeper).put("/api/v1/customers/?x=1").status_code == 405


def test_an_empty_head_is_not_taken_for_no_head(auditor, api_of):
    assert api_of(auditor).get("/api/v1/audit/verify/?head=").status_code == 400
    assert api_of(auditor).get("/api/v1/audit/verify/").status_code == 200


def test_an_unknown_field_is_refused_in_a_change(installed, admin, analyst, api_of):
    for path in (f"users/{analyst.pk}/", f"models/{ModelVersion.objects.first().pk}/"):
        response = api_of(admin).patch(f"/api/v1/{path}", {"active": False}, format="json")
        assert (response.status_code, "no field called active" in response.text) == (400, True)
