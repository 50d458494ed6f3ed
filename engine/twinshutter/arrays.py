"""The array types that stages pass to each other. All are C-contiguous, with the top row first."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[np.float32]  # (height, width, channels)
Plane: TypeAlias = NDArray[np.float32]  # (height, width)
Planes: TypeAlias = NDArray[np.float32]  # (count, height, width)
Flow: TypeAlias = NDArray[np.float32]  # (2, height, width): x right, y down, in pixels of its own grid
Sums: TypeAlias = NDArray[np.int64]  # (height, width, 4), as `splat` in csrc/kernels/reversal.h adds them up
Places: TypeAlias = NDArray[np.intp]  # (2, count): rows, then columns
Numbers: TypeAlias = Any  # arrays in a render and tensors in training, for arithmetic that both share


def half_size(shape: tuple[int, ...]) -> tuple[int, int]:
    """The height and width of the grid of an image's 2x2 blocks, on which motion is held."""
    return (shape[0] + 1) // 2, (shape[1] + 1) // 2
