"""The supervisor behind `serve`: runs the web server and workers as children, restarts them, and runs the scheduler."""

import logging
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired

from django.conf import settings

from core.jobs.models import Queue
from core.jobs.scheduler import requeue_lost_jobs, sweep_until
from core.storage_errors import STORAGE_ERRORS

GRACE_S = 3
logger = logging.getLogger(__name__)


class Child:
    def __init__(self, *arguments: str) -> None:
        self.arguments = arguments
        self.start()

    def start(self) -> None:
        # A new process, since one that is forked after torch or polars has computed can hang.
        program = [sys.executable, "-P", "-m", "casemanager.operations.child_process", *self.arguments]
        # Logs go to standard error. All that a child prints besides is Celery's chatter as it stops.
        self.process = Popen(program, stdin=PIPE, stdout=DEVNULL, start_new_session=True)  # noqa: S603

    def restart_if_dead(self) -> None:
        if (status := self.process.poll()) is not None:
            logger.warning("`%s` stopped with status %s. Starting it again.", " ".join(self.arguments), status)
            self.kill()
            self.start()

    def kill(self) -> None:
        """End it, and any processes of its own."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()


def stop_signal() -> threading.Event:
    """An event that SIGINT or SIGTERM sets."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        # The handler interrupts the main thread, which may be holding the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stopping.set).start())
    return stopping


def reset_broker() -> None:
    """Delete messages left by the previous run. The scheduler sends new ones for the jobs that are waiting."""
    for queue in Queue.values:
        shutil.rmtree(settings.BROKER_DIR / queue, ignore_errors=True)


def supervise(
    *, host: str, port: int, announce_if_up: Callable[[], bool], finish_install: Callable[[], list[Child]]
) -> None:
    """Run until SIGINT or SIGTERM. The web server starts first, so that nothing delays its first page.

    `finish_install` is called once it answers, before the workers start. Any children that it returns run only once.
    """
    stopping = stop_signal()
    reset_broker()
    children, one_offs = [web := Child("web", "--host", host, "--port", str(port))], []
    try:
        while not announce_if_up():
            if stopping.wait(0.1):
                return
            web.restart_if_dead()
        one_offs = finish_install()
        children += [Child("worker", queue) for queue in Queue.values]
        threading.Thread(target=sweep_until, args=[stopping], daemon=True).start()
        while not stopping.wait(0.5):
            for child in children:
                child.restart_if_dead()
            for ended in [child for child in one_offs if child.process.poll() is not None]:
                ended.kill()
                one_offs.remove(ended)
    finally:
        _stop(children + one_offs)


def _stop(children: list[Child]) -> None:
    for child in children:
        child.process.terminate()
    deadline = time.monotonic() + GRACE_S
    for child in children:
        with suppress(TimeoutExpired):
            child.process.wait(max(0, deadline - time.monotonic()))
        child.kill()
    with suppress(*STORAGE_ERRORS):
        requeue_lost_jobs(stopped_on_purpose=True)
