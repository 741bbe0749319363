import os
import re

import pytest
from django.core.management import call_command
from drf_spectacular.generators import EndpointEnumerator, SchemaGenerator
from rest_framework.mixins import ListModelMixin

from core.access.guards import DenyByDefault
from core.web.known_queries import query_names


@pytest.mark.slow
def test_the_schema_is_valid_and_is_generated_without_a_warning(db):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", os.devnull)


@pytest.mark.slow
def test_every_operation_takes_the_query_that_it_documents_and_no_other(admin, api_of, monkeypatch):
    monkeypatch.setattr(DenyByDefault, "has_permission", lambda *_: True)
    api, answers, expected = api_of(admin), {}, {}
    for path, operations in SchemaGenerator().get_schema(public=True)["paths"].items():
        for method, operation in operations.items():
            names = sorted(one["name"] for one in operation.get("parameters", []) if one["in"] == "query")
            takes = f"This takes: {', '.join(names)}." if names else "This takes none."
            expected[method, path] = 400, {"detail": f"There is no filter called custmer. {takes}"}
            address = re.sub(r"{\w+}", "1", path.replace("{source}", "abr"))
            response = api.generic(method.upper(), f"{address}?custmer=1")
            answers[method, path] = response.status_code, response.json()
    assert answers == expected


def test_every_list_documents_its_filters_and_paging_since_they_would_otherwise_be_refused():
    for path, _, method, endpoint in EndpointEnumerator().get_api_endpoints():
        view = SchemaGenerator().create_view(endpoint, method)
        if isinstance(view, ListModelMixin) and view.action == "list":
            filters = getattr(getattr(view, "filterset_class", None), "base_filters", ())
            paging = ["cursor", "page_size"] if view.paginator else []
            assert query_names(endpoint, method) >= {*filters, *paging}, path


def test_a_read_only_field_may_be_sent_back_but_not_changed(customer, analyst, api_of):
    api, url = api_of(analyst), f"/api/v1/customers/{customer.pk}/"
    read_earlier = api.get(url).json() | {"created_at": "2020-01-01T00:00:00Z"}
    assert api.patch(url, read_earlier | {"industry": "Bakery"}, format="json").status_code == 200
    assert api.patch(url, {"id": customer.pk, "industry": "Cafe"}, format="json").status_code == 200
    assert "is_sample cannot be changed" in api.patch(url, {"is_sample": True}, format="json").text


def test_the_errors_of_a_lists_items_are_a_list_that_names_them(admin, api_of):
    body = {"url": "https://hooks.example/", "events": ["case.decided", "case.nonsense"]}
    errors = api_of(admin).post("/api/v1/webhooks/", body, format="json").json()
    assert errors == {"events": ['Item 2: "case.nonsense" is not a valid choice.']}
