"""Footage that is already in memory."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import xxhash
from numpy.typing import NDArray

from twinshutter.errors import InputError
from twinshutter.frame import ChannelType, Header
from twinshutter.io.source import Source, StoredFrame
from twinshutter.limits import require_size

Arrays: TypeAlias = Sequence[NDArray[Any]] | NDArray[Any]  # frames of (height, width) or (height, width, channels)

_CHANNEL_TYPES: dict[str, ChannelType] = {
    "uint8": "uint8",
    "uint16": "uint16",
    "float16": "half",
    "float32": "float",
    "float64": "float",
}


class ArraySource(Source):
    def __init__(self, arrays: Arrays, first_frame: int = 1) -> None:
        if not len(arrays):
            raise InputError("The list of arrays is empty. Give at least one frame.")
        self._arrays = arrays
        self.name = "the arrays"
        self.frames = range(first_frame, first_frame + len(arrays))
        self.header = self._describe(first_frame, np.asarray(arrays[0]))

    def read(self, number: int) -> StoredFrame:
        array = np.asarray(self._arrays[number - self.frames.start])
        if self._describe(number, array) != self.header:
            raise InputError(f"{self.name_of(number)} is {array.shape} {array.dtype}, unlike the first frame.")
        # A copy, so that nothing downstream shares memory with the caller or makes their array read-only.
        codes = np.array(np.atleast_3d(array), np.float32 if array.dtype.kind == "f" else array.dtype.name, order="C")
        return StoredFrame(self.header, codes)

    def digest(self, number: int) -> str:
        return xxhash.xxh3_128_hexdigest(self.read(number).codes.data)

    def name_of(self, number: int) -> str:
        return f"The array for frame {number}"

    def _describe(self, number: int, array: NDArray[Any]) -> Header:
        if array.ndim not in (2, 3) or not array.size:
            raise InputError(f"{self.name_of(number)} has the shape {array.shape}, not (height, width[, channels]).")
        if array.dtype.name not in _CHANNEL_TYPES:
            raise InputError(f"{self.name_of(number)} holds {array.dtype}. Give uint8, uint16 or floats.")
        height, width, channels = np.atleast_3d(array).shape
        require_size(self.name_of(number), width, height, channels)
        return Header.of_shape(np.atleast_3d(array).shape, _CHANNEL_TYPES[array.dtype.name])
