"""Preparing the next batch of rows while the database stores the last."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

from django.db import connection, connections

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def work_ahead(prepare: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Iterator[Result]]:
    """Like `map`, but a thread stays one item ahead of the caller. `prepare` may read the database, and never write.

    Inside a transaction there is no thread, since its connection would not see the same rows.
    """
    if len(items) < 2 or connection.in_atomic_block:
        yield map(prepare, items)
        return
    with ThreadPoolExecutor(1) as thread:
        context = copy_context()
        first = thread.submit(context.run, prepare, items[0])

        def results() -> Iterator[Result]:
            pending = first
            for item in items[1:]:
                current, pending = pending, thread.submit(context.run, prepare, item)
                yield current.result()
            yield pending.result()

        try:
            yield results()
        finally:
            thread.submit(connections.close_all)
