"""Runs kernels on the CPU: threaded, without the GIL, and with the same bits at any thread count."""

import os
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Pixels
from twinshutter.backends import _kernels
from twinshutter.backends.backend import Argument, Backend
from twinshutter.machine import usable_cores

# The instruction set: 0 is the baseline, 1 is AVX2, and 2 is AVX-512 with bfloat16.
LEVEL = 0 if os.environ.get("TWINSHUTTER_BASELINE") == "1" else _kernels.BEST_LEVEL


class Cpu(Backend):
    def launch(self, kernel: str, arguments: tuple[Argument, ...], fresh: bool) -> None:
        _kernels.launch(kernel, LEVEL, *arguments)


class Convolution:
    """A layer's weights of (outputs, inputs, rows, columns), packed as csrc/cpu/convolution.h takes them."""

    def __init__(self, weights: NDArray[np.float32], bias: NDArray[np.float32]) -> None:
        self._level = LEVEL
        lanes, in_word = _kernels.weight_packing(self._level)
        self.hidden_type = np.uint16 if in_word == 2 else np.float32  # for what only other layers read
        outputs, inputs, rows, columns = weights.shape
        padded: NDArray[Any] = np.pad(weights, ((0, -outputs % lanes), (0, -inputs % in_word), (0, 0), (0, 0)))
        if in_word == 2:  # bfloat16 is a float's upper half; this rounds to the nearest
            padded = ((padded.view(np.uint32) + 0x8000) >> 16).astype(np.uint16)
        by_lane = padded.reshape(-1, lanes, padded.shape[1] // in_word, in_word, rows, columns)
        self._weights = _aligned(by_lane.transpose(0, 4, 5, 2, 1, 3))
        self._bias = np.pad(bias, (0, -outputs % lanes))

    def run(self, result: Pixels, features: Pixels, rectified: bool, times: Pixels | None, plus: Pixels | None) -> None:
        _kernels.convolve(self._level, result, features, self._weights, self._bias, rectified, times, plus)


def _aligned(array: NDArray[Any]) -> NDArray[Any]:
    """A copy that starts on a cache line, so that no vector straddles two."""
    memory = np.empty(array.nbytes + 64, np.uint8)
    copy = np.ndarray(array.shape, array.dtype, memory, -memory.ctypes.data % 64)
    copy[:] = array
    return copy


def set_threads(count: int) -> None:
    """Sizes the kernels' and OpenCV's pools, for the whole process."""
    _kernels.set_thread_count(count)
    cv2.setNumThreads(count)


def thread_count() -> int:
    return _kernels.thread_count()


_kernels.set_thread_count(usable_cores())
