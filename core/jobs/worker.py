"""The only Celery task: claim the next job in a queue and run it."""

from core.jobs.celery import app
from core.jobs.notify_workers import RUN_NEXT_JOB, resend_notifications
from core.jobs.runner import claim_next

_last_users: dict[str, int | None] = {}


@app.task(name=RUN_NEXT_JOB)
def run_next(queue: str) -> None:
    if run := claim_next(queue, last_user=_last_users.get(queue)):
        _last_users[queue] = run.job.created_by_id
        run.execute()
        resend_notifications(queue)
