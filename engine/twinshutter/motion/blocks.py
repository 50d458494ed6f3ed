"""The coarse grid on which the curvature of paths is estimated."""

from collections.abc import Sequence

import cv2
import numpy as np

from twinshutter.arrays import Flow, Pixels, Plane, Planes
from twinshutter.backends import compute

BLOCK = 4  # pixels of the finer grid along a block's side
ALIKE = 2.0  # pixels a frame; motion that differs by more counts as another object's
_LANES = 8


def block_grid(planes: Planes, factor: int = BLOCK) -> tuple[int, int]:
    return -(-planes.shape[1] // factor), -(-planes.shape[2] // factor)


def shrink(planes: Planes, factor: int = BLOCK) -> Planes:
    """Means over blocks; the last row and column are repeated to fill theirs."""
    height, width = planes.shape[1:]
    result = np.empty((len(planes), *block_grid(planes, factor)), np.float32)
    for plane, small in zip(planes, result, strict=True):
        if height % factor or width % factor:
            plane = cv2.copyMakeBorder(plane, 0, -height % factor, 0, -width % factor, cv2.BORDER_REPLICATE)
        cv2.resize(plane, small.shape[::-1], small, interpolation=cv2.INTER_AREA)
    return result


def enlarge(flow: Flow, shape: tuple[int, ...]) -> Flow:
    """A flow on the grid of twice the size, which has this height and width."""
    return np.stack([cv2.resize(2 * plane, None, fx=2, fy=2)[: shape[0], : shape[1]] for plane in flow])


def packed(planes: Planes | Sequence[Plane]) -> Pixels:
    """Up to eight planes as the channels that `pool` and `spread` take."""
    values = np.zeros((*planes[0].shape, _LANES), np.float32)
    for index, plane in enumerate(planes):
        values[..., index] = plane
    return values


def pool(values: Pixels, motion: Flow, steps: Sequence[int], alike: float = ALIKE) -> Pixels:
    """Weighted sums over a window, within what moves alike. Each step adds twice itself to the radius."""
    for step in steps:
        values = compute("pool_blocks", values.shape, values, motion, step, alike)
    return values


def spread(planes: Planes, block_motion: Flow, motion: Flow) -> Planes:
    """The planes at the finer grid's size, with their edges where `motion` has its own."""
    return compute("spread_blocks", (len(planes), *motion.shape[1:]), packed(planes), block_motion, motion, ALIKE)


def warp(planes: Planes, flow: Flow) -> Planes:
    """What lies where the flow leads."""
    return compute("warp_planes", planes.shape, planes, flow)
