"""The job that this thread is running, for the log. Logging is set up before models can be imported."""

from contextvars import ContextVar

current_job: ContextVar[int | None] = ContextVar("current_job", default=None)
