"""What a bookkeeper can learn of, or do to, a customer that is not theirs. It follows the table of every URL."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction

from ml.pnn.classifier import Classifier
from tests.factories import run_jobs, statement_file
from tests.permissions import stranger
from tests.permissions.stranger import HOSTILE, MARK, read, urls_of
from transactions.learning.labelled_rows import labelled_rows
from transactions.learning.models import ModelVersion
from transactions.learning.reclassify import reclassify
from transactions.learning.starter import store_starter
from transactions.ledger.models import Transaction

CHANGES_BY_ITSELF = re.compile(r'csrfmiddlewaretoken" value="\w+|\bnow\b|\w+\s(second|minute)s? ago')


@pytest.fixture
def other(make_user):
    return make_user("bookkeeper", "other")


@pytest.fixture
def own_row(installed, bookkeeper, other, api_of):
    return stranger.add_customer(api_of(bookkeeper), "Mine")


def all_that_happens(client, named):
    """What is read, and the status of each attempt to write, which is undone."""
    seen = {
        request: (response.status_code, CHANGES_BY_ITSELF.sub("", response.body))
        for _, request, response in stranger.reads(client, "bookkeeper", named=named)
    }
    for _, url, view in urls_of("bookkeeper", writing=True, named=named):
        for method in [method for method in getattr(view, "actions", ["post"]) if method not in ("get", "head")]:
            body = dict.fromkeys(stranger.IDS_IN_QUERIES, named) | dict.fromkeys(["name", "note", "text"], "Text")
            body |= {"category": "TAX", "direction": "out", "confirmed": True}
            if method == "post":
                body["file"] = SimpleUploadedFile("a.csv", statement_file([("2026-01-05", "-1.00", "Fee")]).read())
            with transaction.atomic():
                as_json = {} if method == "post" else {"content_type": "application/json"}
                seen[f"{method} {url}"] = getattr(client, method)(url, body, **as_json).status_code
                transaction.set_rollback(True)
    return seen


@pytest.mark.slow
def test_every_url_filter_export_and_count_answers_as_if_it_did_not_exist(
    own_row, bookkeeper, other, client_of, api_of
):
    client, theirs = client_of(bookkeeper), api_of(other)
    named = stranger.unused_id()
    before = all_that_happens(client, named)
    stranger.give_next_rows(named)
    assert stranger.add_customer(theirs, HOSTILE) == named
    after = all_that_happens(client, named)
    assert [request for request in before if before[request] != after[request]] == []
    assert MARK in read(client_of(other), f"/transactions/{named}/").body


@pytest.mark.slow
def test_its_labels_vote_without_showing_its_text(own_row, bookkeeper, other, analyst, client_of, api_of):
    stranger.add_customer(api_of(other), HOSTILE)
    ModelVersion.objects.update(status=ModelVersion.Status.RETIRED)
    store_starter(Classifier.fit(labelled_rows(sample=False)).to_bytes())
    reclassify(Transaction.objects.all())
    row, client = own_row + 2, client_of(bookkeeper)
    assert MARK in read(client_of(analyst), f"/transactions/{row}/why/", {"every_vote": 1}).body
    for _, url, _ in urls_of("bookkeeper", writing=False, named=row):
        assert MARK not in read(client, url, {"every_vote": 1}).body.lower(), url


@pytest.mark.slow
@pytest.mark.parametrize("role", ["analyst", "admin"])
def test_users_text_stays_text_in_every_page_and_export(installed, role, make_user, client_of, api_of):
    client, theirs, shown = client_of(make_user(role)), api_of(make_user("analyst", "opener")), 0
    stranger.give_next_rows(named := stranger.unused_id())
    stranger.add_customer(theirs, HOSTILE)
    case = {"customer": named, "purpose": HOSTILE, "amount": "9000", "term_months": 12, "rate": "9"}
    assert theirs.post("/api/v1/cases/open/", case, format="json").status_code == 201
    run_jobs()
    for name, url, _ in urls_of(role, writing=False, named=named):
        for query in [] if name.startswith("api") else [{}, {"export": "csv"}]:
            response = read(client, url, query)
            shown += MARK in response.body
            if "html" in response.get("Content-Type", ""):
                assert f"<x-{MARK}" not in response.body.lower(), url
            elif "csv" in response.get("Content-Type", ""):
                assert not stranger.formulas_in(response.body), url
            if not response.context or not response.context.get("export_formats"):
                break
    assert shown > 20
