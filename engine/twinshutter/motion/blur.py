"""Motion during the long exposure, read from its blur: the physical form of the paper's Blur2Flow."""

from dataclasses import dataclass

import numpy as np

from twinshutter.arrays import Flow, Pixels, Plane
from twinshutter.backends import compute
from twinshutter.motion.blocks import ALIKE, enlarge, pool, shrink
from twinshutter.motion.proxy import Proxy
from twinshutter.sensor.model import Sensor

ERROR, SAMPLES = 5, 6  # channels of the terms; see `reblur_blocks` in csrc/kernels/blur.h
_STEPS = 2, 3, 5  # Gauss-Newton steps at half, quarter and eighth size
_HALF_SURE = 0.1  # the curvature of the error at which the confidence is a half


@dataclass(frozen=True)
class _Window:
    steps: tuple[int, ...]  # of pooling, on top of the narrower window's
    alike: float
    stiffness: float
    significant: float


# Each corrects the next wider one, where its own samples clearly call for that.
_WINDOWS = (
    _Window((1,), ALIKE, 0.02, 1.0),
    _Window((2,), 2 * ALIKE, 0.01, 0.15),
    _Window((4, 8), 2 * ALIKE, 0.002, 0.02),
)


@dataclass(frozen=True)
class BlurReading:
    """What the blur says of each block, and the working that led there."""

    deviation: Flow  # of the velocity in the long exposure from `motion`, in half-size pixels a frame
    confidence: Plane  # from 0 to 1
    motion: Flow
    coarse: Flow  # the deviation that the smaller sizes gave
    terms: Pixels
    sums: list[Pixels]  # of the weighed terms, over ever wider windows


def reblur_terms(proxy: Proxy, level: int, sensor: Sensor, velocity: Flow, deviation: Flow) -> Pixels:
    """For each block, how the sharp frame, blurred along `velocity + deviation`, misses the long exposure."""
    exposure = sensor.long.middle, sensor.long.duration, max(sensor.long.duration / sensor.short.duration, 1.5)
    images = proxy.sharp[level], proxy.long[level]
    return compute("reblur_blocks", (*deviation.shape[1:], 8), *images, velocity, deviation, *exposure, level == 0)


def motion_from_blur(proxy: Proxy, sensor: Sensor, velocity: Flow) -> BlurReading:
    velocities = [velocity]
    while len(velocities) < len(proxy.sharp):
        velocities.append(shrink(velocities[-1], 2) / np.float32(2))
    deviation = None
    for level in reversed(range(len(velocities))):
        motion = shrink(velocities[level]) * np.float32(2**level)
        coarse = deviation = np.zeros_like(motion) if deviation is None else enlarge(deviation, motion.shape[1:])
        for _ in range(_STEPS[level]):
            terms = reblur_terms(proxy, level, sensor, velocities[level], deviation)
            deviation, sums = _solved(terms, deviation, motion, level)
    assert deviation is not None
    curvature = np.nan_to_num(sums[-1][..., 0] + sums[-1][..., 2])
    return BlurReading(deviation, curvature / (curvature + np.float32(_HALF_SURE)), motion, coarse, terms, sums)


def _solved(terms: Pixels, deviation: Flow, motion: Flow, level: int) -> tuple[Flow, list[Pixels]]:
    """A better deviation, and the terms summed over each window."""
    sums = [compute("weigh_terms", terms.shape, terms, pool(terms, motion, (1,)), deviation)]
    for window in _WINDOWS:
        sums.append(pool(sums[-1], motion, window.steps, window.alike))
    deviation = np.zeros_like(deviation)  # straight motion, unless the blur says otherwise
    for window, summed in reversed(list(zip(_WINDOWS, sums[1:], strict=True))):
        stiffness = window.stiffness * 4**level
        deviation = compute("solve_deviation", deviation.shape, deviation, summed, stiffness, window.significant)
    return deviation, sums[1:]
