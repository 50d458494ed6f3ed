"""Remembers the latest results of a costly function, across threads."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from twinshutter.backends import stop_if_cancelled
from twinshutter.errors import CancelledError

Value = TypeVar("Value")


class Cache(Generic[Value]):
    """Maps a frame number to its result. Threads that ask at once share one computation; a failure is not kept."""

    def __init__(self, compute: Callable[[int], Value], capacity: int) -> None:
        self._compute = compute
        self._capacity = capacity
        self._entries: OrderedDict[int, Future[Value]] = OrderedDict()
        self._lock = threading.Lock()

    def __getitem__(self, key: int) -> Value:
        fresh: Future[Value] = Future()
        with self._lock:
            entry = self._entries.setdefault(key, fresh)
            self._entries.move_to_end(key)
            if len(self._entries) > self._capacity:
                self._entries.popitem(last=False)
        if entry is fresh:
            try:
                entry.set_result(self._compute(key))
            except BaseException as error:
                with self._lock:
                    self._entries.pop(key, None)
                entry.set_exception(error)
        elif isinstance(entry.exception(), CancelledError):  # another caller gave up, and this one need not
            stop_if_cancelled()
            return self[key]
        return entry.result()
