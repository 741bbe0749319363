"""Calling a function in a child process whose time and memory are capped.

PDFium cannot be interrupted, is not thread-safe, and aborts when memory runs out. One child serves all of a process's
calls, since starting it costs more than reading a statement. It exits when its parent does.
"""

import atexit
import gc
import os
import pickle
import resource
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

# What one call may add to the process's memory, and the most that the process may ever have.
CALL_MEMORY_BYTES, MEMORY_BYTES = 384 * 2**20, 2**30
CPU_SECONDS = 1.5

_lock = threading.Lock()
_children: dict[int, "subprocess.Popen[bytes]"] = {}  # By the parent's id, so that a fork starts its own.


class CapExceededError(Exception):
    """The child ran out of time or memory, or crashed."""


def call_capped(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Return or raise what `function` does. It must be importable, and its module should be quick to import."""
    with _lock:
        child = _child()
        assert child.stdin  # noqa: S101
        assert child.stdout  # noqa: S101
        try:
            pickle.dump((function, args, kwargs), child.stdin)
            child.stdin.flush()
            error, result = pickle.load(child.stdout)  # noqa: S301
        except BaseException as cause:
            _stop()  # After an interruption, the next caller would be given this call's answer.
            if isinstance(cause, EOFError | BrokenPipeError | pickle.UnpicklingError):
                raise CapExceededError from None
            raise
    if error:
        raise CapExceededError if isinstance(error, MemoryError) else error
    value: T = result
    return value


def allow_more_time(seconds: float) -> None:
    """In the child, add to the current call's time, as for each page that it finishes."""
    left, _ = signal.getitimer(signal.ITIMER_PROF)
    if left:
        signal.setitimer(signal.ITIMER_PROF, left + seconds)


def allow_all_memory() -> None:
    """In the child, let the rest of the current call use up to `MEMORY_BYTES`."""
    if signal.getitimer(signal.ITIMER_PROF)[0]:
        _cap_memory(MEMORY_BYTES)


def _cap_memory(more_bytes: int) -> None:
    """It counts from what is in use, so that neither a large file nor an earlier call's leavings refuse a statement."""
    if sys.platform == "linux":  # macOS has no such limit, so there the time limit alone bounds memory.
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (min(used + more_bytes, MEMORY_BYTES), MEMORY_BYTES))


def _child() -> "subprocess.Popen[bytes]":
    child = _children.get(os.getpid())
    if child is None or child.poll() is not None:
        _stop()
        child = _children[os.getpid()] = subprocess.Popen(  # noqa: S603
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={"PYTHONPATH": os.pathsep.join(sys.path)},  # It needs none of the parent's secrets.
        )
    return child


@atexit.register
def _stop() -> None:
    if child := _children.pop(os.getpid(), None):
        with suppress(BrokenPipeError), child:
            child.kill()


def _serve() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    gc.set_threshold(100_000)  # A page's words hold no cycles, and looking for some takes a tenth of its time.
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        function, args, kwargs = pickle.load(sys.stdin.buffer)  # noqa: S301
        _cap_memory(CALL_MEMORY_BYTES)
        # The timer counts processor time, so a busy machine refuses no more files. Its signal ends the process.
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        answer: tuple[Exception | None, Any]
        try:
            answer = None, function(*args, **kwargs)
        except Exception as error:
            answer = error, None
        signal.setitimer(signal.ITIMER_PROF, 0)
        _cap_memory(MEMORY_BYTES)
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        del args, kwargs, answer


if __name__ == "__main__":
    _serve()
