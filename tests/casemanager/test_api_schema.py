import os
import re

import pytest
from django.core.management import call_command
from drf_spectacular.generators import SchemaGenerator


@pytest.mark.slow
def test_the_schema_is_valid_and_is_generated_without_a_warning(db):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", os.devnull)


@pytest.mark.slow
def test_whatever_takes_a_query_refuses_a_misspelt_one(installed, admin, api_of):
    api, ignoring = api_of(admin), []
    for path, operations in SchemaGenerator().get_schema(public=True)["paths"].items():
        parameters = operations.get("get", {}).get("parameters", [])
        if any(one["in"] == "query" and one["name"] != "format" for one in parameters):
            address = re.sub(r"{\w+}", "1", path.replace("{name}", "volumes"))
            if "no filter called custmer" not in api.get(address, {"custmer": 1}).text.lower():
                ignoring.append(path)
    assert ignoring == []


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
