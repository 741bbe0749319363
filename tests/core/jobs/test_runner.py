import errno
from datetime import timedelta

import pytest
from django.utils import timezone
from kombu import Connection
from polars.exceptions import PanicException

from core.errors import InputError
from core.jobs import notify_workers, registry, runner, scheduler, tasks, worker
from core.jobs.folder_broker import Transport
from core.jobs.models import Job
from transactions.ledger.events import STATEMENT_IMPORTED
from transactions.ledger.models import Customer

pytestmark = pytest.mark.django_db


@registry.task("tests.add_customer", "Adding a customer")
def add_customer(run, name):
    with run.atomic():
        Customer.objects.create(name=name)
    return {"message": "Added.", "url": "/customers/", "count": 1}


@registry.task("tests.fail", "Failing")
def fail(run, known):
    raise InputError("Line 3 has no date.") if known else KeyError("a customer's text")


@registry.task("tests.fill_disk", "Filling the disk")
def fill_disk(run):
    raise OSError(errno.ENOSPC, "No space left on device", "a path")


@pytest.fixture(autouse=True)
def own_broker(settings, tmp_path, monkeypatch):
    settings.BROKER_DIR = tmp_path
    monkeypatch.setattr(scheduler, "schedule", dict)


def finished(job):
    worker.run_next(job.queue)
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
    stalled = runner.claim(job.pk)
    expire_leases()
    scheduler.requeue_lost_jobs()
    assert finished(job).status == "done"
    stalled.execute()
    assert Customer.objects.count() == 1


def test_a_job_whose_worker_keeps_dying_fails_and_says_so():
    job = add_customer.enqueue(by=None, name="Never")
    while runner.claim(job.pk):
        expire_leases()
        scheduler.requeue_lost_jobs()
    job.refresh_from_db()
    assert (job.status, job.attempts) == ("failed", runner.MAX_ATTEMPTS)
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


def test_a_panic_in_polars_fails_the_job_and_not_the_worker(monkeypatch):
    def panic(**_):
        raise PanicException

    monkeypatch.setattr(Customer.objects, "create", panic)
    assert "PanicException" in finished(add_customer.enqueue(by=None, name="Never")).message


def test_a_bookkeeper_sees_only_their_own_jobs(bookkeeper, analyst, client_of):
    job = add_customer.enqueue(by=analyst, name="Theirs")
    assert client_of(bookkeeper).get(job.get_absolute_url()).status_code == 404


def test_a_scheduled_task_is_queued_once_in_its_interval(monkeypatch):
    monkeypatch.setattr(scheduler, "schedule", lambda: {fail.name: timedelta(hours=1)})
    scheduler.enqueue_scheduled()
    Job.objects.update(status="done")
    scheduler.enqueue_scheduled()
    assert Job.objects.count() == 1
    Job.objects.update(created_at=timezone.now() - timedelta(hours=2))
    scheduler.enqueue_scheduled()
    assert Job.objects.count() == 2


def test_a_dead_workers_job_is_freed_before_its_lease_ends_and_a_live_ones_is_not():
    job = add_customer.enqueue(by=None, name="Once")
    run = runner.claim(job.pk)
    scheduler.requeue_lost_jobs()
    assert Job.objects.get().status == "running"
    del run  # Its files close, as a dead process's do.
    scheduler.requeue_lost_jobs()
    assert finished(job).status == "done"


def test_stopping_the_site_costs_a_job_no_attempt():
    job = add_customer.enqueue(by=None, name="Long")
    for _ in range(runner.MAX_ATTEMPTS + 1):
        runner.claim(job.pk)
        scheduler.requeue_lost_jobs(stopped_on_purpose=True)
    assert finished(job).status == "done"


def test_a_storage_failure_is_tried_again_later_and_then_given_up_in_words():
    job = fill_disk.enqueue(by=None)
    finished(job)
    assert (finished(job).status, finished(job).attempts) == ("queued", 1)
    for _ in range(runner.MAX_ATTEMPTS):
        expire_leases()
        job = finished(job)
    assert (job.status, job.message) == ("failed", "The file store failed: No space left on device.")


def test_sweeps_make_up_lost_rings_and_pile_up_none(settings):
    if not settings.CELERY_BROKER_URL.startswith("folder:"):
        pytest.skip("Other tests send messages to the same Redis.")
    for number in range(3):
        add_customer.enqueue(by=None, name=f"Waiting {number}")
    for _ in range(5):
        scheduler.sweep()
    assert notify_workers.broker_queue_size("quick") == 3


def test_a_torn_message_is_passed_over(settings):
    (settings.BROKER_DIR / "quick").mkdir(exist_ok=True)
    (settings.BROKER_DIR / "quick" / "0.json").write_text('{"bo')
    with Connection(transport=Transport) as broker:
        broker.Producer().publish("whole", routing_key="quick")
        assert broker.default_channel.basic_get("quick", no_ack=True).body == b"whole"


def test_routine_jobs_are_hidden_and_soon_forgotten_but_failures_are_neither(analyst, client_of):
    days_ago = timezone.now() - timedelta(days=3)
    for title, status, url in [("Routine", "done", ""), ("Asked for", "done", "/customers/"), ("Broken", "failed", "")]:
        Job.objects.create(title=title, queue="quick", status=status, result_url=url, finished_at=days_ago)
    assert {job.title for job in client_of(analyst).get("/jobs/").context["table"].data} == {"Asked for", "Broken"}
    finished(tasks.prune.enqueue(by=None))
    assert {job.title for job in Job.objects.filter(queue="quick")} == {"Asked for", "Broken"}


def test_an_event_queues_its_followers_from_the_lowest_app_up():
    jobs = STATEMENT_IMPORTED.send(by=None, statement=1)
    assert [job.name for job in jobs] == [
        "learning.follow_history",
        "learning.classify_in_shadow",
        "alerts.check_statement",
        "review.after_import",
        "imports.find_links",
        "cases.assess_open_cases",
        "intake.follow_import",
    ]


def test_two_tasks_cannot_share_a_name():
    with pytest.raises(ValueError, match="Two tasks"):
        registry.task(fail.name, "Failing again")(fail.function)


def test_a_job_that_is_past_its_time_limit_writes_nothing_more(settings):
    run = runner.claim(add_customer.enqueue(by=None, name="Late").pk)
    settings.JOB_MINUTES = {"quick": 0}
    run.execute()
    assert (Job.objects.get().status, Customer.objects.count()) == ("failed", 0)


def test_the_scheduler_fails_an_overdue_job_that_does_not_stop_itself():
    runs = [runner.claim(add_customer.enqueue(by=None, queue=queue, name="Stuck").pk) for queue in ("quick", "bulk")]
    Job.objects.update(started_at=timezone.now() - timedelta(hours=1))
    scheduler.sweep()
    quick, bulk = (Job.objects.get(pk=run.job.pk) for run in runs)
    assert (quick.message, bulk.status) == ("It was stopped at the limit of 30 minutes for a quick job.", "running")


def test_one_users_many_jobs_do_not_keep_anothers_waiting(analyst, bookkeeper):
    for user in (analyst, analyst, analyst, bookkeeper):
        add_customer.enqueue(by=user, name=user.username)
    for _ in range(2):
        worker.run_next("quick")
    assert set(Customer.objects.values_list("name", flat=True)) == {"analyst", "bookkeeper"}


@registry.task("tests.add_customers", "Adding customers together")
def add_customers(run, name):
    joined = run.join(run.joinable())
    names = [name, *(job.arguments["name"] for job in joined)]
    if "Undone" in names:
        Job.objects.filter(arguments__name="Undone").update(status=Job.Status.DONE, lease=None)
    with run.atomic():
        if "Bad" in names:
            raise InputError("That name is bad.")
        Customer.objects.bulk_create(Customer(name=each, industry=name) for each in names)


def test_a_job_does_the_work_of_its_own_users_waiting_jobs(analyst):
    for name, user in [("A", None), ("Another's", analyst), ("B", None)]:
        add_customers.enqueue(by=user, name=name)
    worker.run_next("quick")
    assert dict(Customer.objects.values_list("name", "industry")) == {"A": "A", "B": "A"}
    assert list(Job.objects.order_by("pk").values_list("status", flat=True)) == ["done", "queued", "done"]


@pytest.mark.parametrize("names", [("A", "Bad", "B"), ("Bad", "A", "B"), ("A", "Undone", "B"), ("Undone", "A", "B")])
def test_joined_jobs_run_alone_if_one_fails_or_is_undone(names):
    for name in names:
        add_customers.enqueue(by=None, name=name)
    runner.run_in_process(Job.objects.all())
    assert dict(Customer.objects.values_list("name", "industry")) == {"A": "A", "B": "B"}
    assert {job.arguments["name"] for job in Job.objects.exclude(status="done")} == {"Bad"}.intersection(names)
