"""What `celery --app casemanager` loads."""

from celery.signals import worker_ready

from transactions.jobs.celery import app

__all__ = ["app"]


@worker_ready.connect
def warm_up(**_: object) -> None:
    """Load the live model before the first upload needs it."""
    from transactions.learning.live import live_classifier

    live_classifier()
