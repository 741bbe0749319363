"""Waking workers through the broker. A message names only a queue, and its worker takes the oldest job there."""

import logging
from typing import Any

from core.jobs.celery import app
from core.jobs.models import Job

RUN_NEXT_JOB = "run_next_job"
MAX_NOTIFICATIONS = 50
logger = logging.getLogger(__name__)


def notify_workers(queue: str) -> None:
    try:
        _send(queue)
    except Exception as error:  # Each transport raises its own errors, and the job is already committed.
        logger.info("The broker did not take a message (%s). The scheduler will send another.", type(error).__name__)


def resend_notifications(queue: str) -> bool:
    """Send a message for each waiting job that has none in the broker. Return False if the broker is unreachable."""
    waiting = Job.objects.waiting().filter(queue=queue)[:MAX_NOTIFICATIONS].count()
    try:
        for _ in range(waiting and waiting - broker_queue_size(queue)):
            _send(queue)
    except Exception:
        return False
    return True


def broker_queue_size(queue: str) -> int:
    with app.connection_for_write() as broker:
        declared: Any = app.amqp.queues[queue](broker.default_channel).queue_declare()
        return int(declared.message_count)


def broker_is_reachable() -> bool:
    try:
        broker_queue_size(app.conf.task_default_queue)
    except Exception:
        return False
    return True


def _send(queue: str) -> None:
    app.send_task(RUN_NEXT_JOB, args=[str(queue)], queue=str(queue), ignore_result=True)
