"""The only two messages that travel through the broker."""

from transactions.jobs import running, sweeping
from transactions.jobs.celery import app


@app.task
def run_job(job_id: int) -> None:
    if run := running.claim(job_id):
        run.execute()


@app.task
def sweep() -> None:
    sweeping.recover()
    sweeping.start_scheduled()
