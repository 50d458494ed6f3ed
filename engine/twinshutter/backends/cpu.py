"""Runs kernels on the CPU: threaded, without the GIL, and with the same bits at any thread count."""

import os
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from twinshutter.backends import _kernels

Argument: TypeAlias = NDArray[Any] | float

BASELINE_ONLY = os.environ.get("TWINSHUTTER_BASELINE") == "1"  # ignore AVX2, and bfloat16 in the networks


def launch(kernel: str, output: NDArray[Any], *arguments: Argument) -> None:
    """Runs a kernel over every pixel of `output`. The caller answers for the arrays' sizes agreeing."""
    _kernels.launch(kernel, BASELINE_ONLY, output, *arguments)


def compute(kernel: str, shape: tuple[int, ...], *arguments: Argument) -> NDArray[np.float32]:
    """Runs a kernel into a new array."""
    output = np.empty(shape, np.float32)
    launch(kernel, output, *arguments)
    return output


def set_threads(count: int) -> None:
    """Sizes the kernels' and OpenCV's pools, for the whole process."""
    _kernels.set_thread_count(count)
    cv2.setNumThreads(count)


_kernels.set_thread_count(cv2.getNumThreads())  # OpenCV's default respects affinity and cgroup limits
