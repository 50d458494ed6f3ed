"""Conversion between half and float. OpenCV uses the processor's instruction, which numpy and OpenImageIO do not."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Pixels

HALF_MAX = 65504.0


def to_half(pixels: Pixels) -> NDArray[np.float16]:
    return cast(NDArray[np.float16], _converted(pixels, cv2.CV_16F))


def from_half(pixels: NDArray[np.float16]) -> Pixels:
    return cast(Pixels, _converted(pixels, cv2.CV_32F))


def _converted(pixels: Pixels | NDArray[np.float16], depth: int) -> NDArray[np.generic]:
    # The Python bindings have no plain conversion, and would take a tiny array for a scalar.
    if pixels.size <= 4:
        return pixels.astype(np.float16 if depth == cv2.CV_16F else np.float32)
    return cv2.multiply(pixels.reshape(len(pixels), -1), np.ones(1), dtype=depth).reshape(pixels.shape)
