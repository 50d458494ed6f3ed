"""Forward warping."""

import math

import numpy as np

from twinshutter.arrays import Flow, Plane, Sums
from twinshutter.backends import launch


def splat(moved: Flow, priority: Plane) -> Sums:
    sums = np.zeros((*priority.shape, 4), np.int64)
    reach = min(max(float(moved[1].max()), -float(moved[1].min())), len(priority))
    launch("splat", sums, math.ceil(reach) + 1, moved, priority)
    return sums
