"""A Celery transport for installs without Redis: each queue is a folder, and each message is a file in it.

Kombu's own filesystem transport writes files in place, so a worker can read half a message and crash.
"""

import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from django.conf import settings
from kombu.transport import virtual
from kombu.utils.json import dumps, loads


class FolderChannel(virtual.Channel):
    def _put(self, queue: str, message: dict[str, Any], **_: object) -> None:
        draft = settings.BROKER_DIR / queue / f"{time.time_ns()}-{uuid.uuid4().hex}"
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_text(dumps(message))
            draft.rename(draft.with_suffix(".json"))
        finally:
            draft.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for path in _messages(queue):
            # Only one worker can unlink the file. If a power cut left it empty, the scheduler sends another.
            with suppress(FileNotFoundError, ValueError):
                message = path.read_bytes()
                path.unlink()
                return loads(message)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(_messages(queue))

    def _purge(self, queue: str) -> int:
        messages = _messages(queue)
        for path in messages:
            path.unlink(missing_ok=True)
        return len(messages)


class Transport(virtual.Transport):
    Channel = FolderChannel
    driver_type = driver_name = "folder"
    polling_interval = 0.05


def _messages(queue: str) -> list[Path]:
    return sorted((settings.BROKER_DIR / queue).glob("*.json"))
