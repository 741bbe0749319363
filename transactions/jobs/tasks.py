"""The only message that travels through the broker."""

from transactions.jobs.celery import app
from transactions.jobs.ringing import ring_for_waiting
from transactions.jobs.running import claim_next


@app.task
def run_next(queue: str) -> None:
    if run := claim_next(queue):
        run.execute()
        ring_for_waiting(queue)
