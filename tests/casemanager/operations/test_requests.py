import errno
import io
import json
import logging
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from prometheus_client.parser import text_string_to_metric_families

from casemanager.operations.logs import RedactingFormatter
from casemanager.operations.request_limits import ApiThrottle
from casemanager.operations.storage import FolderCache
from casemanager.users.tasks import clear_expired
from tests.factories import run_jobs, statement_file
from transactions.ledger.filters import TransactionFilter
from transactions.ledger.models import Statement


@pytest.fixture
def log(caplog):
    """Gives the lines that have been logged, as production writes them."""
    handler = logging.StreamHandler(io.StringIO())
    handler.setFormatter(RedactingFormatter(as_json=True))
    for package in ("casemanager", "core"):
        caplog.set_level(logging.INFO, package)
    logging.root.addHandler(handler)
    yield lambda: [json.loads(line) for line in handler.stream.getvalue().splitlines()]
    logging.root.removeHandler(handler)


def test_a_crash_is_logged_under_its_request_without_the_search_or_the_errors_text(
    analyst, client_of, log, monkeypatch
):
    monkeypatch.setattr(TransactionFilter, "__init__", lambda self, data, *_, **__: int(data["q"]))
    client = client_of(analyst)
    client.raise_request_exception = False
    response = client.get("/transactions/?q=Wren+Street")
    crash, answer = log()
    assert crash["exception"].endswith("ValueError")
    assert crash["request_id"] == answer["request_id"] == response["X-Request-ID"]
    assert (answer["view"], answer["status"], answer["user_id"]) == ("ledger:transactions", 500, analyst.pk)
    assert "Wren" not in str(log())


def test_a_librarys_values_are_withheld(log):
    logging.getLogger("library").error("Cannot parse %r", "Wren Street")
    logging.getLogger("library").error("Cannot parse Wren Street")
    assert log()[0]["message"].startswith("Cannot parse %r")
    assert "Wren" not in str(log())


def test_a_jobs_lines_carry_its_id(db, log):
    job = clear_expired.enqueue(by=None)
    run_jobs()
    assert [line.get("job_id") for line in log()] == [None, job.pk, job.pk]
    assert log()[0]["message"] == f"Queued job {job.pk}, {job.name}."


def test_metrics_need_their_token_and_show_the_backlog(db, client, settings):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 401
    settings.METRICS_TOKEN = "sesame"
    assert client.get("/metrics", headers={"Authorization": "Bearer other"}).status_code == 401
    clear_expired.enqueue(by=None)
    text = client.get("/metrics", headers={"Authorization": "Bearer sesame"}).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    values = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert values["casemanager_jobs", "bulk", "queued"] == values["casemanager_broker_up",] == 1
    assert values["casemanager_requests_total", "GET", "401", "operations:metrics"] >= 2


def test_the_site_is_ready_while_it_has_its_model(installed, client):
    assert client.get("/readyz").status_code == 200
    installed.file.storage.delete(installed.file.name)
    assert (client.get("/readyz").status_code, client.get("/healthz").status_code) == (503, 200)


def test_an_unknown_host_is_told_what_to_set(client):
    response = client.get("/accounts/login/", headers={"Host": "other.example"})
    assert response.status_code == 400
    assert "CASEMANAGER_HOSTS" in response.text


def test_a_body_past_its_limit_is_refused_unread(bookkeeper, api_of, client, settings):
    settings.LARGEST_UPLOAD_BYTES = 2**20
    for sender, url in [(api_of(bookkeeper), "/api/v1/statements/"), (client, "/accounts/login/")]:
        response = sender.post(url, {"file": SimpleUploadedFile("large.csv", bytes(3 * 2**20))})
        assert response.status_code == 413
        assert "limit of 1 MB" in response.text


@pytest.mark.parametrize("body", [r'{"name": "a\u0000"}', r'{"name": ["\ud800"]}', "[" * 100_000], ids=lambda b: b[:16])
def test_json_that_no_database_can_hold_is_refused(bookkeeper, api_of, body):
    assert api_of(bookkeeper).post("/api/v1/customers/", body, content_type="application/json").status_code == 400


def test_a_token_that_is_not_text_is_only_wrong(db, client):
    assert client.get("/api/v1/customers/", headers={"Authorization": "Token \xff\xfe"}).status_code == 401


def test_the_api_is_limited_for_each_user(analyst, auditor, api_of, monkeypatch):
    assert ApiThrottle().num_requests >= 1000
    ApiThrottle.cache.clear()
    monkeypatch.setattr(ApiThrottle, "rate", "2/minute", raising=False)
    api = api_of(analyst)
    assert [api.get("/api/v1/jobs/").status_code for _ in range(3)] == [200, 200, 429]
    assert api_of(auditor).get("/api/v1/jobs/").status_code == 200


def test_an_upload_that_cannot_reach_the_disk_is_refused_in_words(customer, bookkeeper, api_of, monkeypatch):
    def no_room(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", no_room)
    file = SimpleUploadedFile("a.csv", statement_file([("2026-01-05", "1.00", "A sale")]).read())
    response = api_of(bookkeeper).post("/api/v1/statements/", {"customer": customer.pk, "file": file})
    assert (response.status_code, Statement.objects.count()) == (503, 0)
    assert "No space left" in response.json()["detail"]


def test_options_is_refused_rather_than_run_against_a_view(admin, api_of):
    assert api_of(admin).options("/api/v1/users/two-step/").status_code == 405


def test_slips_that_would_pass_for_success_are_refused(bookkeeper, api_of):
    api = api_of(bookkeeper)
    misspelt = api.get("/api/v1/transactions/", {"custmer": 1})
    assert (misspelt.status_code, "customer" in misspelt.json()["detail"]) == (400, True)
    unslashed = api.post("/api/v1/customers", {"name": "Wren"})
    assert (unslashed.status_code, "slash" in unslashed.json()["detail"]) == (404, True)
    assert "no field called abm" in api.post("/api/v1/customers/", {"name": "Wren", "abm": "1"}).text
    assert api.generic("PATCH", "/api/v1/customers/1/", HTTP_TRANSFER_ENCODING="chunked").status_code == 411


def test_only_one_of_many_callers_adds_a_key_to_the_folder_cache(tmp_path, monkeypatch):
    cache = FolderCache(tmp_path, {})
    monkeypatch.setattr(cache, "_cull", lambda: time.sleep(0.02))
    with ThreadPoolExecutor(4) as threads:
        assert sum(threads.map(lambda _: cache.add("lock", True), range(4))) == 1
