"""What is known about the curve of a path, besides its two ends."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from twinshutter.arrays import Flow, Plane
from twinshutter.models.network import Network
from twinshutter.motion.blocks import BLOCK, packed, pool, shrink, warp
from twinshutter.motion.blur import motion_from_blur
from twinshutter.motion.blur2flow import corrected
from twinshutter.motion.flow import Match
from twinshutter.motion.proxy import Proxy
from twinshutter.sensor.model import Sensor

_BLUR_WEIGHT = 20_000.0
_NEIGHBOUR_WEIGHT = 5.0  # far lower, since much can happen in a whole frame that no smooth curve follows


@dataclass(frozen=True)
class Evidence:
    """How far each block is from its straight path at some time, and how far to believe it."""

    share: float  # of the way from the block's own frame (0) to the interval's other frame (1)
    deviation: Flow  # half-size pixels
    confidence: Plane  # inverse variance, relative to that of a path's bow; 0 where clipped or occluded


class Testimony(NamedTuple):
    """All that one frame gives."""

    neighbour: Evidence | None  # none at the ends of a take
    blur: Evidence | None  # none without a long exposure


def blur_evidence(
    proxy: Proxy, sensor: Sensor, match: Match, frames: float, network: Network | None = None
) -> Evidence:
    """Within the frame's long exposure. `match` leads that many `frames` on, or back if negative."""
    reading = motion_from_blur(proxy, sensor, match.flow / np.float32(frames))
    if network:
        reading = corrected(reading, proxy, sensor, network)
    time = sensor.blur_time
    return Evidence(time / frames, reading.deviation * np.float32(time), reading.confidence * _BLUR_WEIGHT)


def neighbour_evidence(match: Match, beyond: Match, distance: float) -> Evidence:
    """At the frame on the other side, `distance` intervals away: the third of the second paper's triplet."""
    weight = match.visible * beyond.visible
    sums = shrink(np.concatenate([(match.flow * np.float32(distance) + beyond.flow) * weight, weight[None]]))
    sums = pool(packed(sums), match.block_flow, (1, 2)).transpose(2, 0, 1)
    return Evidence(-distance, sums[:2] / (sums[2] + 1e-6), _NEIGHBOUR_WEIGHT * sums[2])


def carried_back(testimony: Testimony, match: Match) -> Testimony:
    """That of the frame which `match` leads to, for the blocks of the one that it starts in."""
    motion, seen = match.block_flow / np.float32(BLOCK), shrink(match.visible[None])[0]

    def carried(item: Evidence) -> Evidence:
        there = warp(np.stack([*item.deviation, item.confidence]), motion)
        return Evidence(1 - item.share, there[:2], there[2] * seen)

    return Testimony(*(item and carried(item) for item in testimony))
