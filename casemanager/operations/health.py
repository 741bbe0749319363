"""Readiness and health checks."""

import threading
import time
from contextlib import suppress
from pathlib import Path

from django.core.files.storage import default_storage
from django.db import DatabaseError, connection

from core.errors import InputError
from core.jobs.notify_workers import broker_is_reachable
from core.storage_errors import STORAGE_ERRORS
from transactions.learning.live import live_version
from transactions.learning.models import ModelVersion

REPORT_EVERY_S = 10


def is_ready() -> bool:
    """The database is set up and answers, and the file store has the live model. Pages can do without the broker."""
    try:
        version = live_version(ModelVersion.Kind.CLASSIFIER)
        return version is not None and default_storage.exists(str(version.file.name))
    except (DatabaseError, *STORAGE_ERRORS):
        return False


def report_health(file: Path) -> None:
    """Touch `file` periodically while the database, file store and broker are reachable. For workers and schedulers."""

    if not file.parent.is_dir():
        raise InputError(f"{file}: there is no folder {file.parent}.")

    def report() -> None:
        while True:
            if is_ready() and broker_is_reachable():
                with suppress(OSError):  # A full disk may pass, and this thread must outlast it.
                    file.touch()
            connection.close()
            time.sleep(REPORT_EVERY_S)

    threading.Thread(target=report, daemon=True).start()
