"""Forward warping."""

import math

import cv2
import numpy as np

from twinshutter.arrays import Flow, Plane, Sums
from twinshutter.backends import launch, scratch


def splat(moved: Flow, priority: Plane, reach: float | None = None) -> Sums:
    """No pixel moves further than `reach` up or down. The sums stay on the device."""
    sums = scratch((*priority.shape, 4), zeroed_as=np.int64)
    reach = min(len(priority), largest(moved[1]) if reach is None else reach)
    launch("splat", sums, math.ceil(reach) + 2, moved, priority)
    return sums


def largest(plane: Plane) -> float:
    return float(cv2.norm(plane, cv2.NORM_INF))
