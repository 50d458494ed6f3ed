"""One curved path per pixel, fitted to all the evidence."""

from dataclasses import dataclass

import numpy as np

from twinshutter.arrays import Flow, Plane, Planes
from twinshutter.motion.blocks import BLOCK, pool, shrink, spread, warp
from twinshutter.motion.blur import motion_from_blur
from twinshutter.motion.flow import Match
from twinshutter.motion.proxy import Proxy
from twinshutter.sensor.model import Sensor

P = dict(bw=20000., bp=1., nw=5., q=1.0, c=1.0, steps=(1, 2), agree=0., small=0., vis=0, base=0, g0=0, sp=0, c4=0)


@dataclass(frozen=True)
class Evidence:
    """How far each block is from its straight path at some time, and how far to believe it."""

    share: float  # of the way from the block's own frame (0) to the interval's other frame (1)
    deviation: Flow  # half-size pixels
    confidence: Plane  # inverse variance, relative to the prior's; 0 where clipped or occluded
    spread: float = 0.0


@dataclass(frozen=True)
class Paths:
    flow: Flow
    bend: Planes
    priority: Plane


def blur_evidence(proxy: Proxy, sensor: Sensor, match: Match, direction: int) -> Evidence:
    deviation, gain = motion_from_blur(proxy, sensor, match.flow * direction)
    deviation = deviation * sensor.long.middle
    size = (deviation**2).sum(0)
    seen = pool(shrink(match.visible[None]), shrink(match.flow), (1,), 100)[0] ** P["vis"]
    return Evidence(sensor.long.middle * direction, deviation, P["bw"] * seen * ((gain + P["g0"]) ** P["bp"] * (size + 1e-9) / (size + 1e-9 + P["small"]**2)) + P["base"], P["sp"] * sensor.long.duration**2 / 12)


def neighbour_evidence(match: Match, beyond: Match) -> Evidence:
    weight = match.visible * beyond.visible
    sums = shrink(np.concatenate([(match.flow + beyond.flow) * weight, weight[None]]))
    sums = pool(sums, shrink(match.flow), P["steps"])
    return Evidence(-1, sums[:2] / (sums[2] + 1e-6), P["nw"] * sums[2])


def fit_paths(match: Match, own: list[Evidence], opposite: list[Evidence]) -> Paths:
    motion = shrink(match.flow)
    seen = shrink(match.visible[None])[0]
    evidence = list(own)
    for item in opposite:
        there = warp(np.concatenate([item.deviation, item.confidence[None]]), motion / BLOCK)
        evidence.append(Evidence(1 - item.share, there[:2], there[2] * seen, item.spread))
    qq, qc, cc = np.full_like(seen, P["q"]), np.zeros_like(seen), np.full_like(seen, P["c"])
    qd, cd = np.zeros_like(motion), np.zeros_like(motion)
    for item in evidence:
        bow = item.share * (item.share - 1)
        twist = (bow + 3 * item.spread) * (item.share - 0.5)
        bow += item.spread
        qq += bow * bow * item.confidence
        qc += bow * twist * item.confidence
        cc += twist * twist * item.confidence
        qd += bow * item.confidence * item.deviation
        cd += twist * item.confidence * item.deviation
    bend = np.concatenate([cc * qd - qc * cd, qq * cd - qc * qd]) / (qq * cc - qc * qc)
    return Paths(match.flow, spread(bend, motion, match.flow), match.priority)
