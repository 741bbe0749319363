"""A log formatter that adds the request or job id, and keeps customers' text and secrets out of the log.

Such text appears in exception messages and in libraries' log arguments. So an exception is logged as its type and
traceback only, and a library's message without its arguments.
"""

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from core.jobs.context import current_job
from core.storage_errors import describe_storage_error, is_storage_error

# Celery's consumer says why the broker is out of reach, with the password masked.
TRUSTED_LOGGERS = (
    "casemanager.",
    "core.",
    "explanations.",
    "lending.",
    "ml.",
    "transactions.",
    "celery.worker.consumer.",
)
current_request: ContextVar[str | None] = ContextVar("current_request", default=None)


class RedactingFormatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": _message(record),
        }
        facts = {"request_id": current_request.get(), "job_id": current_job.get(), **getattr(record, "facts", {})}
        facts = {name: value for name, value in facts.items() if value is not None}
        trace = {"exception": _trace(record.exc_info[1])} if record.exc_info and record.exc_info[1] else {}
        if self.as_json:
            return json.dumps(line | facts | trace)
        words = [*line.values(), *(f"{name}={value}" for name, value in facts.items())]
        return "\n".join([" ".join(words), *trace.values()])


def _message(record: logging.LogRecord) -> str:
    if f"{record.name}.".startswith(TRUSTED_LOGGERS):
        return record.getMessage()
    if record.name == "django.request":
        return "The request failed."
    template = f"{record.msg} " if record.args else ""
    return f"{template}(from {record.filename}:{record.lineno}, values withheld)"


def _trace(error: BaseException) -> str:
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return "\nwhich led to\n".join(
        "".join(traceback.format_tb(link.__traceback__))
        + f"{type(link).__module__}.{type(link).__qualname__}"
        + (f": {describe_storage_error(link)}" if is_storage_error(link) else "")
        for link in reversed(chain)
    )
