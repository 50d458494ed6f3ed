"""Runs kernels on the backend that the calling thread works with, and stops between them when it is cancelled."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from twinshutter.backends.backend import Argument, Backend
from twinshutter.backends.cpu import Cpu
from twinshutter.errors import CancelledError

CPU = Cpu()

_backend: ContextVar[Backend] = ContextVar("backend", default=CPU)
_cancel: ContextVar[threading.Event | None] = ContextVar("cancel", default=None)
_Array = TypeVar("_Array", bound=NDArray[Any])
_Value = TypeVar("_Value")


def launch(kernel: str, output: NDArray[Any], *arguments: Argument) -> None:
    """Runs a kernel over every pixel of `output`. The caller answers for the arrays' sizes agreeing."""
    stop_if_cancelled()
    _backend.get().launch(kernel, (output, *arguments), fresh=False)


def compute(kernel: str, shape: tuple[int, ...], *arguments: Argument) -> NDArray[np.float32]:
    """Runs a kernel into a new array."""
    stop_if_cancelled()
    output = np.empty(shape, np.float32)
    _backend.get().launch(kernel, (output, *arguments), fresh=True)
    return output


def kept(array: _Array) -> _Array:
    """Keeps an array on the device while it lives. Python must not write it again, and reads it through `fetched`."""
    _backend.get().keep(array, blank=False)
    return array


def scratch(shape: tuple[int, ...], zeroed_as: type[np.generic] | None = None) -> NDArray[Any]:
    """A new kept array of floats for kernels to fill, or of zeros for them to add to."""
    array = np.zeros(shape, zeroed_as) if zeroed_as else np.empty(shape, np.float32)
    _backend.get().keep(array, blank=True)
    return array


def compute_kept(kernel: str, shape: tuple[int, ...], *arguments: Argument) -> NDArray[np.float32]:
    """`compute`, for a result that mostly kernels read."""
    launch(kernel, output := scratch(shape), *arguments)
    return output


def fetched(array: _Array) -> _Array:
    """A kept array, with what kernels wrote to it."""
    _backend.get().fetch(array)
    return array


def stop_if_cancelled() -> None:
    if (cancel := _cancel.get()) and cancel.is_set():
        raise CancelledError("Cancelled. The frames written so far are whole.")


@contextmanager
def _setting(variable: ContextVar[_Value], value: _Value) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def running_on(backend: Backend) -> AbstractContextManager[None]:
    return _setting(_backend, backend)


def cancelled_by(cancel: threading.Event) -> AbstractContextManager[None]:
    return _setting(_cancel, cancel)
