"""Lock files that show whether the worker holding a job's lease is still alive.

The kernel releases the lock when the process dies, so a scheduler that shares the data folder notices at once. A
scheduler on another host has to wait for the lease to expire.
"""

import fcntl
import uuid
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import IO

from django.conf import settings

LEASE = timedelta(seconds=40)


def acquire_lock(lease: uuid.UUID) -> IO[bytes] | None:
    """Create and lock the lease's file. Return it, or None if it cannot be written."""
    with suppress(OSError):
        _path(lease).parent.mkdir(exist_ok=True)
        file = _path(lease).open("wb")
        fcntl.flock(file, fcntl.LOCK_EX)
        return file
    return None


def is_abandoned(lease: uuid.UUID) -> bool:
    with suppress(OSError), _path(lease).open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        return True
    return False


def delete_lock(lease: uuid.UUID) -> None:
    _path(lease).unlink(missing_ok=True)


def _path(lease: uuid.UUID) -> Path:
    return settings.DATA_DIR / "leases" / lease.hex
