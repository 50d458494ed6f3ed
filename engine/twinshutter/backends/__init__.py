"""The compiled kernels, behind one interface. Each is documented where it is written, in csrc/kernels."""

from twinshutter.backends.cpu import set_threads, thread_count
from twinshutter.backends.launching import (
    cancelled_by,
    compute,
    compute_kept,
    fetched,
    kept,
    launch,
    running_on,
    scratch,
    stop_if_cancelled,
)

__all__ = [
    "cancelled_by",
    "compute",
    "compute_kept",
    "fetched",
    "kept",
    "launch",
    "running_on",
    "scratch",
    "set_threads",
    "stop_if_cancelled",
    "thread_count",
]
