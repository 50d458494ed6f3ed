"""The array types that stages pass to each other. All are C-contiguous, with the top row first."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[np.float32]  # (height, width, channels)
Plane: TypeAlias = NDArray[np.float32]  # (height, width)
Planes: TypeAlias = NDArray[np.float32]  # (count, height, width)
Flow: TypeAlias = NDArray[np.float32]  # (2, height, width): x right, y down, in pixels of its own grid
