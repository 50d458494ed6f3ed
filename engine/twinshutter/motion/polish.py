"""Edge-aware refinement of a flow."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from twinshutter.arrays import Flow, Planes
from twinshutter.backends import compute, launch

_PATCH_MARGIN = 5  # as in csrc/kernels/search.h
_WARPS, _RELAXATIONS = 2, 10
_SMOOTHNESS, _MOMENTUM = 0.55, 1.5


@dataclass(frozen=True)
class Pair:
    """Two frames' tones, and the same with the margin that patches need."""

    start: Planes
    end: Planes
    padded: tuple[Planes, Planes]

    @classmethod
    def of(cls, start: Planes, end: Planes) -> "Pair":
        margins = (0, 0), (_PATCH_MARGIN, _PATCH_MARGIN), (_PATCH_MARGIN, _PATCH_MARGIN)
        return cls(start, end, (np.pad(start, margins, "edge"), np.pad(end, margins, "edge")))

    @property
    def reversed(self) -> "Pair":
        return Pair(self.end, self.start, self.padded[::-1])


def polished(pair: Pair, flow: Flow, reaches: Sequence[int], rival: Flow | None = None) -> Flow:
    """Each pixel first takes the best of its own flow, the rival's, and its neighbours' at each of `reaches`."""
    for index, reach in enumerate(reaches):
        offered = flow if index or rival is None else rival
        flow = compute("propagate_flow", flow.shape, flow, offered, *pair.padded, reach)
    return relaxed(pair.start, pair.end, np.stack([cv2.medianBlur(plane, 5) for plane in flow]), _WARPS)


def relaxed(start: Planes, end: Planes, flow: Flow, warps: int) -> Flow:
    """Variational refinement, which finds the fractions of a pixel. It uses `flow` up."""
    for _ in range(warps):
        warped = compute("warp_tones", (4, *flow.shape[1:]), end, flow)
        system = compute("linearise_flow", (6, *flow.shape[1:]), start, warped, flow, _SMOOTHNESS)
        previous = flow.copy()
        for step in range(_RELAXATIONS):
            launch("relax_flow", previous, flow, system, _MOMENTUM if step else 1)
            previous, flow = flow, previous
    return flow
