"""Motion in two layers, which an artist's foreground matte separates."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from twinshutter.arrays import Flow, Plane, Planes, half_size
from twinshutter.motion.blocks import warp
from twinshutter.motion.flow import Match, matches_of

_COVERED = 0.05
_MARGIN = np.ones((9, 9), np.uint8)  # half-size pixels around the foreground, in which it may have dragged the ground
_IN_FRONT = 1e5  # above any priority that a match gives


def match_layers(
    tones: tuple[Planes, Planes], mattes: tuple[Plane, Plane], match: Callable[[Planes, Planes], tuple[Match, Match]]
) -> tuple[Match, Match]:
    """The foreground moves as it does on black. The ground under and beside it moves as the rest of the ground does."""
    lift = np.array([0.25, 0, 0], np.float32)[:, None, None]  # keeps a dark foreground's outline
    fronts = match((tones[0] + lift) * mattes[0], (tones[1] + lift) * mattes[1])
    clear = [_clear_of(matte) for matte in mattes]
    grounds = match(*map(_filled, tones, clear))
    flows = []
    for matte, own, other, front, ground in zip(mattes, clear, clear[::-1], fronts, grounds, strict=True):
        seen = own * warp(other[None], ground.flow)[0] * other
        flows.append(np.where(matte > _COVERED, front.flow, _filled(ground.flow, seen)))
    forward, backward = (
        replace(found, priority=np.where(matte > _COVERED, np.float32(_IN_FRONT), found.priority))
        for found, matte in zip(matches_of(*tones, *flows), mattes, strict=True)
    )
    return forward, backward


def _clear_of(matte: Plane) -> Plane:
    return np.asarray(cv2.dilate(matte, _MARGIN) <= _COVERED, np.float32)


def _filled(planes: Planes | Flow, known: Plane) -> Planes:
    """With what is not known replaced by a smooth continuation of the rest."""
    if known.size == 1:
        return planes
    size = half_size(known.shape)[::-1]
    *sums, weight = (cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in (*planes * known, known))
    coarse = _filled(
        np.stack(sums, dtype=np.float32) / np.float32(weight + 1e-9), np.minimum(4 * weight, 1, dtype=np.float32)
    )
    smooth = np.stack([cv2.resize(plane, known.shape[::-1]) for plane in coarse], dtype=np.float32)
    return smooth + (planes - smooth) * known
