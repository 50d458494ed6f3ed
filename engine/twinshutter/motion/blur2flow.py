"""Blur2Flow, from the dual-exposure paper: a network that corrects what the blur says, and how far to believe it.

It reads the sharp and the long exposure in separate pyramids, and weighs the solutions of narrow and wide windows.
"""

import math
from dataclasses import replace

import numpy as np

from twinshutter.arrays import Numbers, Pixels, Plane, Planes
from twinshutter.backends import compute
from twinshutter.models.network import Network, run_on_planes
from twinshutter.motion.blur import ERROR, SAMPLES, BlurReading
from twinshutter.motion.invariants import as_features, cosine, log_length, logarithm, roughness
from twinshutter.motion.proxy import Proxy
from twinshutter.sensor.model import Sensor

ALTERNATIVES = 5
_UNSURE = 0.02  # what a confidence of 0 counts as when it is raised
_FULL_BLOCK = 24  # samples


def corrected(reading: BlurReading, proxy: Proxy, sensor: Sensor, network: Network) -> BlurReading:
    steps = alternatives(reading)
    outputs = run_on_planes(network, blur_features(reading, steps, proxy, sensor), ALTERNATIVES + 1)
    deviation, confidence = weighed(outputs, steps, reading.deviation, reading.confidence)
    return replace(reading, deviation=deviation, confidence=confidence)


def weighed(outputs: Numbers, steps: Numbers, deviation: Numbers, confidence: Numbers) -> tuple[Numbers, Numbers]:
    """The new deviation and confidence. Channels come first."""
    change = sum(outputs[index].clip(-2, 2) * steps[index] for index in range(ALTERNATIVES))
    factor = math.e ** (2 * outputs[ALTERNATIVES]).clip(-8, 4)
    return deviation + change, confidence * factor + _UNSURE * (factor - 1).clip(min=0)


def alternatives(reading: BlurReading) -> Planes:
    """(alternative, axis, y, x): the steps to each window's own solution, to the coarse one, and to straight motion."""
    found = reading.deviation
    solutions = [compute("solve_deviation", found.shape, found, sums, 0.01, 1e-4) for sums in reading.sums]
    return np.stack([solution - found for solution in (*solutions, reading.coarse, np.zeros_like(found))])


def blur_features(reading: BlurReading, steps: Planes, proxy: Proxy, sensor: Sensor) -> Planes:
    """Eight of the sharp exposure and its motion, then 24 of the long exposure."""
    terms, duration = reading.terms, np.full_like(reading.confidence, sensor.long.duration)
    sharp, long = _brightness(proxy.sharp[-1], 64), _brightness(proxy.long[-1], 1)
    with np.errstate(all="ignore"):  # light near the largest float overflows the terms
        planes = [sharp - 0.7, np.minimum(sharp, 1) * 3 - 2, log_length(reading.motion), roughness(reading.motion)]
        planes += [log_length(reading.motion * duration), 3 * duration - 1, *_texture(terms, 1e-7, 1e-4)]
        planes += [3 * long - 2, 8 * (np.minimum(sharp, 1) - long), _clipped(terms), _misfit(terms)]
        planes += [log_length(reading.deviation), cosine(reading.deviation, reading.motion), log_length(steps[3])]
        planes += [2 * reading.confidence - 1, _clipped(reading.sums[-1])]
        for sums, step in zip(reading.sums, steps, strict=False):
            planes += [_misfit(sums), *_texture(sums, 1e-3, 1), log_length(step), cosine(step, reading.deviation)]
    return as_features(planes)


def _brightness(image: Pixels, most: float) -> Plane:
    return np.asarray(np.sqrt((image[..., 0] / 4 + image[..., 1] / 2 + image[..., 2] / 4).clip(0, most)), np.float32)


def _texture(terms: Pixels, least: float, typical: float) -> tuple[Plane, Plane]:
    """How much there is to read motion from, and how evenly that covers all directions."""
    xx, xy, yy = terms[..., 0], terms[..., 1], terms[..., 2]
    return logarithm(xx + yy, least, typical), 8 * (xx * yy - xy * xy) / np.square(xx + yy + least) - 1


def _clipped(terms: Pixels) -> Plane:
    return np.asarray(2 - 2 * terms[..., SAMPLES] / _FULL_BLOCK, np.float32)


def _misfit(terms: Pixels) -> Plane:
    return logarithm(terms[..., ERROR] / (terms[..., SAMPLES] + 1e-6), 1e-6, 1e-4)
