"""Flow reversal: from where each source pixel goes, to where each output pixel comes from."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Flow, Pixels, Plane, Planes
from twinshutter.backends import launch
from twinshutter.motion.trajectory import Paths

_FEATHER = 1.5  # half-size pixels over which one frame hands over to the other


@dataclass(frozen=True)
class Sampling:
    """Where and how an output frame reads its two source frames, on the half-size grid."""

    offsets: Pixels  # (start x, start y, end x, end y), in that grid's pixels
    mix: Planes  # the end frame's weight, with the rest for the start frame; and a softness, where 0 keeps the detail


def reverse(start: Paths, end: Paths, time: float) -> Sampling:
    """Splats both frames' paths to a time between 0 (the start frame) and 1 (the end frame)."""
    moved = start.moved(time), end.moved(1 - time)
    sums = splat(moved[0], start.priority), splat(moved[1], end.priority)
    offsets, mix = np.empty((*start.priority.shape, 4), np.float32), np.zeros_like(start.flow)
    launch("resolve_splats", offsets, mix, *sums, *moved, time)
    cv2.GaussianBlur(mix[0], (0, 0), _FEATHER, dst=mix[0])
    return Sampling(offsets, mix)


def splat(moved: Flow, priority: Plane) -> NDArray[np.int64]:
    """The sums that `splat` in csrc/kernels/reversal.h describes."""
    sums = np.zeros((*priority.shape, 4), np.int64)
    reach = min(max(float(moved[1].max()), -float(moved[1].min())), len(priority))
    launch("splat", sums, math.ceil(reach) + 1, moved, priority)
    return sums
