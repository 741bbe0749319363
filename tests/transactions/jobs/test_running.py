from datetime import timedelta

import pytest
from django.utils import timezone

from ml.errors import InputError
from transactions.jobs import queueing, running, sweeping, tasks
from transactions.jobs.models import Job
from transactions.ledger.models import Customer

pytestmark = pytest.mark.django_db


@queueing.task("Adding a customer")
def add_customer(run, name):
    with run.atomic():
        Customer.objects.create(name=name)
    return {"message": "Added.", "url": "/customers/", "count": 1}


@queueing.task("Failing")
def fail(run, known):
    raise InputError("Line 3 has no date.") if known else KeyError("a customer's text")


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    by_name = {task.name: task for task in (add_customer, fail)}
    for module in (running, sweeping):
        monkeypatch.setattr(module, "import_string", by_name.__getitem__)


def finished(job):
    tasks.run_job(job.pk)
    return Job.objects.get(pk=job.pk)


def expire_leases():
    Job.objects.update(due_at=timezone.now() - timedelta(seconds=1))


def test_a_message_delivered_twice_runs_its_job_once():
    job = add_customer.enqueue(by=None, name="Once")
    finished(job)
    job = finished(job)
    assert (job.status, job.message, job.result_url, job.result) == ("done", "Added.", "/customers/", {"count": 1})
    assert Customer.objects.count() == 1


def test_a_worker_that_has_lost_its_lease_commits_nothing():
    job = add_customer.enqueue(by=None, name="Once")
    stalled = running.claim(job.pk)
    expire_leases()
    sweeping.recover()
    assert finished(job).status == "done"
    stalled.execute()
    assert Customer.objects.count() == 1


def test_a_job_whose_worker_keeps_dying_fails_and_says_so():
    job = add_customer.enqueue(by=None, name="Never")
    while running.claim(job.pk):
        expire_leases()
        sweeping.recover()
    job.refresh_from_db()
    assert (job.status, job.attempts) == ("failed", running.MOST_ATTEMPTS)
    assert "worker stopped" in job.message


def test_a_failed_job_says_why_and_can_be_retried(bookkeeper, client_of):
    job = finished(fail.enqueue(by=bookkeeper, known=True))
    client = client_of(bookkeeper)
    assert "Line 3 has no date." in client.get(job.get_absolute_url()).text
    client.post(f"/jobs/{job.pk}/retry/")
    assert Job.objects.get().status == "queued"


def test_an_unexpected_error_does_not_show_its_text():
    job = finished(fail.enqueue(by=None, known=False))
    assert job.status == "failed"
    assert "KeyError" in job.message
    assert "customer" not in job.message


def test_a_bookkeeper_sees_only_their_own_jobs(bookkeeper, analyst, client_of):
    job = add_customer.enqueue(by=analyst, name="Theirs")
    assert client_of(bookkeeper).get(job.get_absolute_url()).status_code == 404


def test_a_scheduled_task_is_queued_once_in_its_interval(settings):
    settings.SCHEDULE = {fail.name: timedelta(hours=1)}
    sweeping.start_scheduled()
    Job.objects.update(status="done")
    sweeping.start_scheduled()
    assert Job.objects.count() == 1
    Job.objects.update(created_at=timezone.now() - timedelta(hours=2))
    sweeping.start_scheduled()
    assert Job.objects.count() == 2
