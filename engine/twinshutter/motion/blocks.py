"""The coarse grid on which the curvature of paths is estimated."""

import cv2
import numpy as np

from twinshutter.arrays import Flow, Pixels, Plane, Planes
from twinshutter.backends import compute

BLOCK = 4  # pixels of the finer grid along a block's side
_TOLERANCE = 2.0  # pixels a frame; motion that differs by more counts as another object's


def shrink(planes: Planes, factor: int = BLOCK) -> Planes:
    """Means over blocks; the last row and column are repeated to fill theirs."""
    height, width = planes.shape[1:]
    padded = (cv2.copyMakeBorder(p, 0, -height % factor, 0, -width % factor, cv2.BORDER_REPLICATE) for p in planes)
    return np.stack([cv2.resize(p, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA) for p in padded])


def enlarge(planes: Planes, shape: tuple[int, ...]) -> Planes:
    """The inverse of `shrink` by 2, cropped to a height and width."""
    return np.stack([cv2.resize(plane, None, fx=2, fy=2)[: shape[0], : shape[1]] for plane in planes])


def pool(planes: Planes | list[Plane], motion: Flow, steps: tuple[int, ...], tolerance: float = 1) -> Planes:
    """Sums of up to eight planes over a window, within what moves alike. Each step adds twice itself to the radius."""
    values: Pixels = np.zeros((*motion.shape[1:], 8), np.float32)
    for index, plane in enumerate(planes):
        values[..., index] = plane
    for step in steps:
        values = compute("pool_blocks", values.shape, values, motion, step, _TOLERANCE * tolerance)
    return np.ascontiguousarray(values.transpose(2, 0, 1)[: len(planes)])


def spread(planes: Planes, block_motion: Flow, motion: Flow) -> Planes:
    """Four planes at the finer grid's size, with their edges where `motion` has its own."""
    values = np.ascontiguousarray(planes.transpose(1, 2, 0))
    return compute("spread_blocks", (4, *motion.shape[1:]), values, block_motion, motion, _TOLERANCE)


def warp(planes: Planes, flow: Flow) -> Planes:
    """What lies where the flow leads."""
    return np.stack([compute("warp_plane", flow.shape[1:], plane, flow) for plane in planes])
