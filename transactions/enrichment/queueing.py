"""Queueing this app's jobs. They are named here, since the tasks import the modules that queue them."""

from typing import Any

from django.contrib.auth.models import User
from django.utils.module_loading import import_string

from transactions.jobs.models import Job, JobQuerySet

TASKS = "transactions.enrichment.tasks"


def enqueue(task: str, *, by: User | None, **arguments: Any) -> Job:
    job: Job = import_string(f"{TASKS}.{task}").enqueue(by=by, **arguments)
    return job


def jobs_of(task: str) -> JobQuerySet:
    return Job.objects.filter(name=f"{TASKS}.{task}")


def enrich_again(*, by: User | None, counterparty: int | None = None) -> Job:
    """Queue a pass over the stored rows of the customers who deal with `counterparty`, or of all.

    A pass over all that has not begun will see this change too, so a run of edits shares one. Its row stays locked
    until the caller commits, which keeps it from beginning sooner.
    """
    waiting = jobs_of("enrich_stored").filter(status=Job.Status.QUEUED, arguments={}).select_for_update().first()
    return waiting or enqueue("enrich_stored", by=by, **({"counterparty": counterparty} if counterparty else {}))
