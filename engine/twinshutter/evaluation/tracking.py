"""Follows pixels through consecutive frames."""

import math
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Flow, Pixels
from twinshutter.motion.dis import dis_flow
from twinshutter.motion.proxy import Proxy, make_proxy, tone_pair
from twinshutter.sensor.merge import Merged

Tracks: TypeAlias = NDArray[np.float32]  # (frame, point, xy), in pixels of the full frame

_LONGEST_SIDE = 1280  # pixels; larger frames are shrunk, so that the cost stays level
_POINTS_ALONG = 96  # the longer side
_ROUND_TRIP, _ROUND_TRIP_SHARE = 0.5, 0.05  # the miss allowed: pixels of the flow's grid, and a share of the motion
_FEWEST_FOLLOWED = 0.1  # of the points; across a cut, those that return do so by chance


class Tracker:
    """Takes frames one at a time, and keeps only the flow between them."""

    def __init__(self) -> None:
        self._latest: Proxy | None = None
        self._flows: list[tuple[Flow, Flow]] = []
        self._side = 0

    def add(self, light: Pixels) -> None:
        """`light` has one channel or three."""
        self._side = max(light.shape[:2])
        small = shrunk(light, math.ceil(self._side / _LONGEST_SIDE))
        proxy = make_proxy(Merged(np.nan_to_num(small, posinf=0, neginf=0), small.shape[2]))
        if self._latest is not None:
            self._flows.append(dis_flow(*tone_pair(self._latest, proxy)))
        self._latest = proxy

    def tracks(self) -> Tracks | None:
        """The paths of a grid of the first frame's pixels; None if too few can be followed.

        A point is left out as occluded if it leaves the frame, or does not return when followed back from the last.
        """
        height, width = self._flows[0][0].shape[1:]
        step = math.ceil(max(height, width) / _POINTS_ALONG)
        path = [np.dstack(np.meshgrid(np.arange(0, width, step), np.arange(0, height, step))).astype(np.float32)]
        for forward, _ in self._flows:
            path.append(_moved(path[-1], forward))
        returned = path[-1]
        for _, backward in reversed(self._flows):
            returned = _moved(returned, backward)
        miss, travel = (np.linalg.norm(end - path[0], axis=2) for end in (returned, path[-1]))
        points = np.array(path)
        inside = ((points >= -0.5) & (points <= (width - 0.5, height - 0.5))).all(axis=(0, 3))
        followed = inside & (miss < _ROUND_TRIP + _ROUND_TRIP_SHARE * travel)
        if followed.mean() < _FEWEST_FOLLOWED:
            return None
        return np.array(points[:, followed] * (self._side / max(height, width)), np.float32)


def shrunk(light: Pixels, factor: int) -> Pixels:
    """Each pixel is the mean of those that it covers."""
    if factor == 1:
        return light
    size = max(light.shape[1] // factor, 1), max(light.shape[0] // factor, 1)
    return np.atleast_3d(cv2.resize(light, size, interpolation=cv2.INTER_AREA)).astype(np.float32, copy=False)


def _moved(points: Pixels, flow: Flow) -> Pixels:
    steps = [
        cv2.remap(along, points[..., 0], points[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE) for along in flow
    ]
    return np.add(points, np.dstack(steps), dtype=np.float32)
