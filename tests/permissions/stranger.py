"""Somebody else's customer, with one of everything, and every request that could reach it."""

import csv
import io

from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django_filters import CharFilter

from casemanager.operations.database import last_id, set_last_id
from core.web.filters import IdFilter, IdListFilter
from tests.factories import run_jobs, statement_file
from tests.permissions.test_every_url import TABLE, URLS

# It is in every text of theirs, after the start of a formula and of an element.
MARK = "quokka"
HOSTILE = f'=1+1 "><x-{MARK}>'
PAYEE = "DIRECT DEBIT ZORBLAT QUENDLE"
IDS_IN_QUERIES = ("customer", "account", "statement", "transaction", "ids", "row", "labels", "other", "job")


def unused_id():
    return max(last_id(table) or 0 for table in apps.get_models()) + 10_000


def give_next_rows(named):
    """Make the next row of every table take the id `named`."""
    for table in apps.get_models():
        if table._meta.auto_field:
            set_last_id(table, named - 1)


def add_customer(api, text):
    """Through `api`, as its user. Returns the id of the customer's first row."""

    def post(path, **body):
        response = api.post(f"/api/v1/{path}/", body, format="multipart" if "file" in body else "json")
        assert response.status_code in (200, 201, 202), response.text
        run_jobs()
        return response.json()

    customer = post("customers", name=text, trading_name=text, industry="bakery")["id"]
    account = post("accounts", customer=customer, name=text)["id"]
    rows = [(f"2026-0{month}-15", f"-8{month}.00", f"{text} {PAYEE}") for month in range(1, 6)]
    post("statements", account=account, confirmed=True, file=SimpleUploadedFile(text, statement_file(rows).read()))
    first, second, *_ = (
        row["id"] for row in api.get("/api/v1/transactions/", {"customer": customer}).json()["results"]
    )
    post(f"transactions/{first}/labels", category="RENT", note=text)
    post(f"transactions/{first}/notes", text=text)
    post(f"transactions/{first}/tags", name=text)
    post(
        f"transactions/{second}/split", parts=[{"category": "TAX", "amount": "2"}, {"category": "RENT", "amount": "80"}]
    )
    post("rules", customer=customer, text=f"{text} other", category="TAX", direction="out")
    post("review/views", name=text, query=f"customer={customer}")
    return first


def urls_of(role, *, writing, named):
    """Each URL that the role may read or write, with `named` for every id in it."""
    for name, (parameters, view) in URLS.items():
        if role in TABLE[name][writing] and not view.__module__.startswith("allauth.") and name != "api_schema":
            yield name, reverse(name, kwargs=dict.fromkeys(parameters, named)), view


def read(client, url, query=None):
    response = client.get(url, query)
    response.body = response.getvalue().decode(errors="replace")
    return response


def reads(client, role, *, named):
    """The response to each page and resource: bare, exported, and through each filter that takes an id or text."""
    for name, url, view in urls_of(role, writing=False, named=named):
        yield name, url, (bare := read(client, url))
        filters = getattr(getattr(view, "cls", None), "filterset_class", None)
        filters = bare.context["filters"] if bare.context and "filters" in bare.context else filters
        queries = [] if str(named) in url else [dict.fromkeys(IDS_IN_QUERIES, named)]
        for key, chosen in filters.base_filters.items() if filters and str(named) not in url else ():
            if isinstance(chosen, IdFilter | IdListFilter) or key in IDS_IN_QUERIES:
                queries.append({key: named})
            elif isinstance(chosen, CharFilter):
                queries.append({key: MARK})
        for query in [{"export": "csv"}, *queries] if queries else []:
            yield name, f"{url} {query}", read(client, url, query)


def formulas_in(text):
    return [cell for row in csv.reader(io.StringIO(text)) for cell in row if cell.lower().startswith(HOSTILE[:4])]
