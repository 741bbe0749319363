"""The Celery entry point, loaded by `casemanager worker` or `celery --app casemanager`."""

import logging
from typing import Any

from celery.signals import setup_logging, worker_ready

from core.errors import InputError
from core.jobs.celery import app

__all__ = ["app"]
logger = logging.getLogger(__name__)


@setup_logging.connect
def keep_djangos_logging(**_: object) -> None:
    """Celery sets up logging of its own unless something receives this signal."""


@worker_ready.connect
def allow_restarts(**_: object) -> None:
    from core.jobs.time_limits import may_restart

    may_restart.set()


@worker_ready.connect
def warm_up(sender: Any, **_: object) -> None:
    """Load the live model before the first upload needs it. Only quick workers do, since users wait for those."""
    from core.jobs.models import Queue
    from transactions.learning.live import live_classifier

    if Queue.QUICK in sender.app.amqp.queues.consume_from:
        try:
            live_classifier()
        except InputError as error:
            logger.warning("%s", error)
