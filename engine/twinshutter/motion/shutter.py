"""The long exposure's shutter angle, from how its blur compares with the motion between frames."""

import dataclasses
from collections.abc import Callable

import numpy as np

from twinshutter.motion.blocks import shrink
from twinshutter.motion.blur import reblur_terms
from twinshutter.motion.flow import dis_flow, match_frames
from twinshutter.motion.proxy import make_proxy, tone_pair
from twinshutter.sensor.merge import merge
from twinshutter.sensor.model import Plate, Sensor, exposures_by_time
from twinshutter.sensor.repair import repaired


def estimate_shutter(read: Callable[[int], Plate], frames: range, sensor: Sensor) -> float | None:
    if len(frames) < 2:
        return None
    first = frames[(len(frames) - 1) // 2]
    a, b = (make_proxy(merge(repaired(read(n), sensor), sensor)) for n in (first, first + 1))
    match = match_frames(*tone_pair(a, b), dis_flow)[1]
    if np.percentile(np.abs(match.flow), 99) < 1:
        return None
    errors = []
    angles = np.arange(1, 361, 15)
    for angle in angles:
        short, long = exposures_by_time(sensor.ratio, angle)
        trial = dataclasses.replace(sensor, short=short, long=long)
        terms = reblur_terms(b, 0, trial, -match.flow, np.zeros_like(shrink(match.flow)))
        errors.append(terms[5].sum() / (terms[6].sum() + 1))
    return float(angles[np.argmin(errors)])
