"""HTTP requests to outside services, with limits on time, retries and reply size."""

import logging
import re
import time
from typing import Any

import httpx

from core.tls import is_distrust

TIMEOUT_S = 5.0
RETRY_DELAYS_S = (0.5, 2.0)
MAX_REPLY_BYTES = 2**20


class UnavailableError(Exception):
    """The service gave no usable answer. The message is safe to store and show: it never holds a URL or a key."""


class _HideKeys(logging.Filter):
    """httpx logs every URL at the INFO level, and ABN Lookup takes its key in the URL."""

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = re.sub(r"\?\S+", "?…", record.getMessage()), None
        return True


logging.getLogger("httpx").addFilter(_HideKeys())


def fetch(method: str, url: str, **options: Any) -> tuple[int, str]:
    """Return the reply's status and text. Time-outs, connection errors, 429 and 5xx are retried after a delay."""
    for pause in (0, *RETRY_DELAYS_S):
        time.sleep(pause)
        try:
            status, text = _fetch_once(method, url, **options)
        except httpx.TimeoutException:
            problem = "It did not answer in time."
        except httpx.HTTPError as error:
            if is_distrust(error):
                raise UnavailableError("Its certificate cannot be trusted.") from None
            problem = "It could not be reached."
        else:
            if status != httpx.codes.TOO_MANY_REQUESTS and not httpx.codes.is_server_error(status):
                return status, text
            problem = f"It answered with HTTP {status}."
    raise UnavailableError(problem)


def _fetch_once(method: str, url: str, **options: Any) -> tuple[int, str]:
    # httpx's time-out is for each read, so a reply that trickles in needs a deadline too.
    deadline = time.monotonic() + 2 * TIMEOUT_S
    body = bytearray()
    with httpx.stream(method, url, timeout=TIMEOUT_S, **options) as response:
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                raise UnavailableError("Its reply was too large.")
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("")
    return response.status_code, body.decode(response.encoding or "utf-8", errors="replace")
