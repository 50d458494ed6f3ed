"""Flow between two frames in both directions, and how well it holds."""

from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Flow, Places, Plane, Planes
from twinshutter.backends import compute
from twinshutter.errors import UsageError
from twinshutter.motion.blocks import shrink

_UNLIKE = 0.04  # the difference in tone at which a match is half believed
_MOST_PRIORITY, _FLYER_PRIORITY = 50, 40
_SURROUNDINGS = 49, 49  # half-size pixels


class FlowEstimator(Protocol):
    def __call__(self, start: Planes, end: Planes) -> tuple[Flow, Flow]:
        """Forward and backward flow between the two frames of `tone_pair`, at their size."""


@dataclass(frozen=True)
class Match:
    """Where one frame's pixels are in another."""

    flow: Flow
    visible: Plane  # from 0 where a pixel is occluded there or was not found, to 1
    priority: Plane  # above 0; the higher covers the lower where pixels meet
    flying: NDArray[np.bool_]  # on small things that cross their surroundings
    block_flow: Flow  # its means over blocks

    @property
    def flyers(self) -> Places:
        return np.array(np.divmod(np.flatnonzero(self.flying), self.flying.shape[1]))


def match_frames(start: Planes, end: Planes, estimate: FlowEstimator) -> tuple[Match, Match]:
    forward, backward = (np.ascontiguousarray(flow, np.float32) for flow in estimate(start, end))
    for flow in forward, backward:
        if flow.shape != (2, *start.shape[1:]) or not np.isfinite(flow.sum()):
            raise UsageError(
                f"The flow model must give finite flows of shape {(2, *start.shape[1:])}, and gave {flow.shape}."
            )
    return matches_of(start, end, forward, backward)


def matches_of(start: Planes, end: Planes, forward: Flow, backward: Flow) -> tuple[Match, Match]:
    return _checked(start, end, forward, backward), _checked(end, start, backward, forward)


def _checked(start: Planes, end: Planes, flow: Flow, opposite: Flow) -> Match:
    """What is in front shows in both frames, so the pixels that match best cover the others."""
    difference, miss = compute("check_flow", flow.shape, start, end, flow, opposite)
    cv2.GaussianBlur(difference, (0, 0), 1, dst=difference)
    alike = 1 / (1 + (difference / _UNLIKE) ** 2)
    visible = alike / (1 + miss)
    flying = _flyers(flow, visible)  # what they pass over shows in both frames too
    return Match(flow, visible, 1 + _MOST_PRIORITY * (alike**2 + _FLYER_PRIORITY * flying), flying > 0.25, shrink(flow))


def _flyers(flow: Flow, visible: Plane) -> Plane:
    speed = np.abs(flow[0] - cv2.blur(flow[0], _SURROUNDINGS)) + np.abs(flow[1] - cv2.blur(flow[1], _SURROUNDINGS))
    apart = (speed / (cv2.blur(speed, _SURROUNDINGS) + 1) - 3).clip(0, 1)  # a large thing's edge reaches 2
    return np.asarray(apart * cv2.dilate(apart * visible, np.ones((7, 7), np.uint8)) ** 2, np.float32)
