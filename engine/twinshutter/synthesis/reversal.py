"""Flow reversal: from where each source pixel goes, to where each output pixel comes from."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Flow, Pixels, Plane
from twinshutter.backends import compute, launch
from twinshutter.motion.trajectory import Paths

P = dict(floor=0.02, favour=0.3, so=0, ss=1.5)


@dataclass(frozen=True)
class Sampling:
    """Where an output frame reads its two source frames, on the half-size grid."""

    offsets: Pixels  # (start x, start y, end x, end y), in that grid's pixels
    end_share: Plane  # the end frame's weight; the start frame has the rest


def reverse(start: Paths, end: Paths, time: float) -> Sampling:
    """Splats both frames' paths to a time between 0 (the start frame) and 1 (the end frame)."""
    moved = [compute("follow_paths", p.flow.shape, p.flow, p.bend, share) for p, share in ((start, time), (end, 1 - time))]
    sums = splat(moved[0], start.priority), splat(moved[1], end.priority)
    offsets, end_share = np.empty((*start.priority.shape, 4), np.float32), np.empty_like(start.priority)
    launch("resolve_splats", offsets, end_share, *sums, *moved, time, P["floor"], P["favour"])
    if P["so"]: cv2.GaussianBlur(offsets, (0,0), P["so"], dst=offsets)
    if P["ss"]: cv2.GaussianBlur(end_share, (0,0), P["ss"], dst=end_share)
    return Sampling(offsets, end_share)


def splat(moved: Flow, priority: Plane) -> NDArray[np.int64]:
    sums = np.zeros((*priority.shape, 4), np.int64)
    reach = min(max(float(moved[1].max()), -float(moved[1].min())), len(priority))
    launch("splat", sums, math.ceil(reach) + 1, moved, priority)
    return sums
