"""Running the web server, the workers and the scheduler as child processes, and restarting any that dies."""

import logging
import shutil
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass, field

from django.conf import settings

from transactions.jobs.models import Queue

GRACE_S = 8
logger = logging.getLogger(__name__)


@dataclass
class Child:
    name: str
    arguments: list[str]
    process: subprocess.Popen[bytes] = field(init=False)

    def start(self) -> None:
        # A new process, since one that is forked after torch or polars has computed can hang.
        self.process = subprocess.Popen([sys.executable, "-P", "-m", *self.arguments])  # noqa: S603


def children(address: str) -> list[Child]:
    celery = ["celery", "--app", "casemanager.celery", "--quiet"]
    web = ["gunicorn", "casemanager.wsgi", "--bind", address, "--worker-class", "gthread", "--threads", "8"]
    return [
        Child("web", [*web, "--log-level", "warning", "--graceful-timeout", "5", "--no-control-socket"]),
        *(Child(f"{queue} worker", [*celery, "worker", "--pool", "solo", "--queues", queue]) for queue in Queue.values),
        Child("scheduler", [*celery, "beat", "--scheduler", "celery.beat.Scheduler"]),
    ]


def reset_broker() -> None:
    """A half-written message would kill each worker that read it. The sweeper rings again for any job in there."""
    shutil.rmtree(settings.BROKER_DIR, ignore_errors=True)
    for folder in ("messages", "control"):
        (settings.BROKER_DIR / folder).mkdir(parents=True, exist_ok=True)


def supervise(running: list[Child]) -> None:
    """Run until SIGINT or SIGTERM."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    reset_broker()
    for child in running:
        child.start()
    while not stopping.wait(0.5):
        for child in running:
            if child.process.poll() is not None:
                logger.warning(
                    "The %s stopped with status %s. Starting it again.", child.name, child.process.returncode
                )
                if child.name.endswith("worker"):
                    reset_broker()
                child.start()
    _stop(running)


def _stop(running: list[Child]) -> None:
    for child in running:
        child.process.terminate()
    deadline = time.monotonic() + GRACE_S
    for child in running:
        try:
            child.process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            child.process.kill()  # Its job runs again at the next start.
            child.process.wait()
