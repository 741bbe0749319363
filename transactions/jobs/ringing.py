"""The bell. A ring names only a queue, and the worker that hears it takes that queue's oldest waiting job."""

import logging
from typing import Any

from transactions.jobs.celery import app
from transactions.jobs.models import Job

MOST_RINGS = 50
logger = logging.getLogger(__name__)


def ring(queue: str) -> None:
    try:
        _send(queue)
    except Exception as error:  # Each transport has errors of its own, and none may undo work that is committed.
        logger.info("The broker did not take a message (%s). The sweeper will ring again.", type(error).__name__)


def ring_for_waiting(queue: str) -> bool:
    """Make up the rings that the broker has lost, and no more. Returns False if that could not be done."""
    waiting = Job.objects.waiting().filter(queue=queue)[:MOST_RINGS].count()
    try:
        for _ in range(waiting and waiting - unheard_rings(queue)):
            _send(queue)
    except Exception:
        return False
    return True


def unheard_rings(queue: str) -> int:
    with app.connection_for_write() as broker:
        declared: Any = app.amqp.queues[queue](broker.default_channel).queue_declare()
        return int(declared.message_count)


def broker_is_reachable() -> bool:
    try:
        unheard_rings(app.conf.task_default_queue)
    except Exception:
        return False
    return True


def _send(queue: str) -> None:
    app.send_task("transactions.jobs.tasks.run_next", args=[str(queue)], queue=str(queue), ignore_result=True)
