"""The id of the running job, for log lines. It has its own module because logging loads before the models."""

from contextvars import ContextVar

current_job: ContextVar[int | None] = ContextVar("current_job", default=None)
