"""Keeps the latest things that fit in so many bytes."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Store(Generic[Value]):
    """The very latest stays, whatever its size."""

    def __init__(self, limit: float) -> None:
        self._limit = limit
        self._entries: OrderedDict[Hashable, tuple[Value, float]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Value | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: Value, size: float = 1) -> bool:
        """Whether others had to go."""
        with self._lock:
            self._entries[key] = value, size
            self._entries.move_to_end(key)
            count, total = len(self._entries), sum(size for _, size in self._entries.values())
            while total > self._limit and len(self._entries) > 1:
                total -= self._entries.popitem(last=False)[1][1]
            return len(self._entries) < count

    def newest_first(self) -> list[Value]:
        with self._lock:
            return [value for value, _ in reversed(self._entries.values())]

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
