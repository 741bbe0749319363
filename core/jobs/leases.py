"""A run locks a file named for its lease. The kernel frees the lock when the process dies, so a sweeper that shares
the data folder knows of the death at once. Any other sweeper waits for the lease to run out."""

import fcntl
import uuid
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import IO

from django.conf import settings

LEASE = timedelta(seconds=40)


def acquire_lock(lease: uuid.UUID) -> IO[bytes] | None:
    """The locked file, unless the disk refuses it."""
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
