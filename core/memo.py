"""Keeps large results in one process's memory. Nothing here imports Django."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

Value = TypeVar("Value")


class Memo(Generic[Value]):
    """Keeps the `latest` few values. Unlike `lru_cache`, it also finds any older one that is still in use."""

    def __init__(self, *, latest: int) -> None:
        self._size, self._lock = latest, threading.Lock()
        self._latest: OrderedDict[Hashable, Value] = OrderedDict()
        self._in_use: WeakValueDictionary[Hashable, Value] = WeakValueDictionary()

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """`key` must change whenever what `make` would return does. Callers share the value, so none may change it."""
        if (value := self._in_use.get(key)) is None:
            value = make()
        with self._lock:
            self._in_use[key] = self._latest[key] = value
            self._latest.move_to_end(key)
            if len(self._latest) > self._size:
                self._latest.popitem(last=False)
        return value
