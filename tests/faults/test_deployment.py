"""The production install: web, three workers and the scheduler on PostgreSQL, Redis and S3, behind TLS."""

import json
from contextlib import ExitStack

import pytest
import redis

from tests.factories import PASSWORD
from tests.faults import work
from tests.faults.deployment import SECRETS, Deployment, compose_config
from tests.site import wait_until

PROMOTE = """
from django.contrib.auth.models import User
from transactions.learning import live, versions
from transactions.learning.models import ModelVersion
old = live.live_classifier_version()
new = versions.store_version(old.kind, versions.read_version(old), by=None)
ModelVersion.objects.filter(pk=old.pk).update(status="retired")
ModelVersion.objects.filter(pk=new.pk).update(status="live")
print(new.pk)
"""
VERSIONS_USED = """
import sys
from transactions.ledger.models import Transaction
print(*{row.model_version_id for row in Transaction.objects.filter(statement=sys.argv[1])})
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, small_model):
    with ExitStack() as stack:
        yield Deployment(tmp_path_factory.mktemp("deployment"), small_model, stack)


def log_in(site):
    browser = site.browser()
    token = browser.get("/accounts/login/").cookies["csrftoken"]
    form = {"login": "analyst", "password": PASSWORD, "csrfmiddlewaretoken": token}
    return browser, browser.post("/accounts/login/", data=form, headers={"Origin": site.url})


def broker_of(site):
    return redis.from_url(site.environment["CELERY_BROKER_URL"])


@pytest.mark.parametrize("missing", SECRETS)
def test_the_compose_file_has_no_default_secret(missing):
    settings = dict.fromkeys(SECRETS, "secret") | {"CASEMANAGER_URL": "https://localhost", missing: ""}
    refused = compose_config(settings)
    assert refused.returncode
    assert missing in refused.stderr


def test_it_is_safe_and_every_health_check_passes(site):
    checked = site.command("check", "--deploy", "--fail-level", "WARNING")
    assert "no issues (0 silenced)" in checked.stdout, checked.stderr
    browser, answer = log_in(site)
    (cookie,) = (line for line in answer.headers.get_list("Set-Cookie") if line.startswith("__Host-sessionid"))
    assert {"Secure", "HttpOnly", "SameSite=Lax"} <= set(cookie.split("; "))
    assert "max-age=31536000" in browser.get("/customers/").raise_for_status().headers["Strict-Transport-Security"]
    assert 'view="account_login"' in browser.get("/metrics", headers={"Authorization": "Bearer sesame"}).text
    assert [name for name, service in site.services.items() if "ports" in service] == ["proxy"]
    for number, name in [(0, "web"), *enumerate(["quick-worker", "bulk-worker", "bulk-worker", "scheduler"])]:
        wait_until(lambda name=name, number=number: site.is_healthy(name, number))


def test_files_go_to_s3_and_come_back(site):
    file = work.extract(20)
    statement = site.upload(file).json()["id"]
    work.assert_whole(site, statement, 20)
    assert log_in(site)[0].get(f"/statements/{statement}/file/").content == file
    assert {stored.key.split("/")[0] for stored in site.bucket.objects.all()} >= {"models", "statements"}
    assert not (site.folder / "data" / "files").exists()


def test_workers_use_a_newly_live_model_without_a_restart(site):
    site.wait_for(work.send(site, 5))
    live = site.python(PROMOTE)
    site.wait_for(statement := work.send(site, 5))
    assert site.python(VERSIONS_USED, statement) == live


def test_while_redis_is_down_people_log_in_and_upload_and_the_work_says_why_it_waits(site):
    site.redis.stop()
    try:
        assert log_in(site)[1].status_code == 302
        statement = work.send(site, 20)
        job = site.read(f"statements/{statement}/")["job"]
        wait_until(lambda: "broker cannot be reached" in site.read(f"jobs/{job}/")["message"])
    finally:
        site.redis.start()
    work.assert_whole(site, statement, 20)


def test_messages_that_redis_loses_or_repeats_run_each_job_once(site):
    site.workers[0].stop()
    statement, broker = work.send(site, 20), broker_of(site)
    broker.flushall()
    broker.rpush("quick", *[wait_until(lambda: broker.lindex("quick", 0))] * 3)
    site.workers[0].start()
    work.assert_whole(site, statement, 20)
    wait_until(lambda: not broker.llen("quick"))


def test_another_worker_finishes_the_import_of_one_that_is_killed(site):
    site.workers[2].stop()
    work.wait_until_running(site, statement := work.send(site, work.LARGE))
    site.workers[1].process.kill()
    site.workers[2].start()
    work.assert_whole(site, statement, work.LARGE)
    site.workers[1].start()


def test_a_crash_of_postgresql_loses_nothing_and_needs_no_restart(site):
    is_corrected, (browser, _) = work.correct_a_row(site), log_in(site)
    work.wait_until_running(site, statement := work.send(site, work.LARGE))
    site.postgres.stop()
    try:
        assert not site.is_ready()
        for refused in (site.upload(work.extract(5)), browser.get("/customers/")):
            assert refused.status_code == 503
            assert "The database" in refused.text
    finally:
        site.postgres.start()
    work.assert_whole(site, statement, work.LARGE)
    assert is_corrected()


def test_a_backup_from_s3_restores_over_the_running_site(site):
    is_corrected = work.correct_a_row(site)
    assert site.command("backup", site.folder / "backup.zip").returncode == 0
    site.wait_for(later := work.send(site, 5))
    wait_until(lambda: not any(site.read("jobs/", status=status)["results"] for status in ("queued", "running")))
    site.bucket.objects.filter(Prefix="models/").delete()
    restored = site.command("restore", "--yes", site.folder / "backup.zip")
    assert restored.returncode == 0, restored.stderr
    assert is_corrected()
    assert later not in [statement["id"] for statement in site.read("statements/")["results"]]
    work.assert_whole(site, work.send(site, 5), 5)


def test_after_all_that_the_log_is_json_with_no_customers_text_or_secret(site):
    site.wait_for(work.send(site, 5))
    site.web.stop()
    with site.browser() as browser:
        assert browser.get("/transactions/", params={"q": work.MARK}).status_code == 502
    log = site.log.read_text()
    for private in [work.MARK, PASSWORD, *site.secrets.values(), *site.tokens.values()]:
        assert private not in log
    lines = [json.loads(line) for line in log.splitlines() if not line.startswith("The database and the model")]
    assert any("job_id" in line for line in lines)
    assert any("request_id" in line for line in lines)
