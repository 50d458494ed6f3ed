"""The long exposure's shutter angle, from how its blur compares with the motion between frames."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from twinshutter.arrays import Flow
from twinshutter.motion.blocks import shrink
from twinshutter.motion.blur import ERROR, SAMPLES, reblur_terms
from twinshutter.motion.dis import coarse_flow
from twinshutter.motion.flow import match_frames
from twinshutter.motion.proxy import Proxy, make_proxy, tone_pair
from twinshutter.sensor.merge import merge
from twinshutter.sensor.model import Plate, Sensor, exposures_by_time
from twinshutter.sensor.repair import repaired

_ANGLES = 1, 20, 45, 90, 135, 180, 225, 270, 315, 360  # the first search; the best is then refined
_REFINEMENTS = 5
_NO_BLUR = 10  # degrees; below it, the exposures are taken to differ by gain
_LEAST_SPEED = 0.5  # quarter-size pixels a frame; slower blocks have too little blur to measure
_LEAST_MOVING = 0.004  # of the blocks
_LEAST_CONTRAST = 1.3  # between the worst angle's error and the best one's
_LEVEL = 1  # of the proxies: quarter size
_STRIP_PIXELS, _OVERLAP = 2_200_000, 16  # the overlap is in rows


def shutter_frames(frames: range, sample: Sequence[int]) -> list[range]:
    """Runs of three frames around those of the sample, or the two that a take has."""
    firsts = {max(min(number - 1, frames.stop - 3), frames.start) for number in sample}
    return [range(first, min(first + 3, frames.stop)) for first in sorted(firsts) if len(frames) > 1]


def estimate_shutter(read: Callable[[int], Plate], runs: Sequence[range], sensor: Sensor) -> float | None:
    """In degrees; 0 if the long exposure is no more blurred than the short one, and None if too little moves."""
    proxies = ([_proxy(read(number), sensor) for number in run] for run in runs)
    witnesses = [witness for run in proxies if (witness := _Witness(run, sensor)).moves]
    if not witnesses:
        return None

    def error(angle: float) -> float:
        return float(np.mean([witness.log_error(angle) for witness in witnesses]))

    errors = {float(angle): error(angle) for angle in _ANGLES}
    if max(errors.values()) - min(errors.values()) < np.log(_LEAST_CONTRAST):
        return None
    for step in 45 / 2 ** np.arange(1, _REFINEMENTS + 1):
        best = min(errors, key=errors.__getitem__)
        errors |= {angle: error(angle) for angle in (best - step, best + step) if 1 <= angle <= 360}
    best = min(errors, key=errors.__getitem__)
    return float(round(best)) if best >= _NO_BLUR else 0.0


def _proxy(plate: Plate, sensor: Sensor) -> Proxy:
    """Merged in strips, so that calibration fits in the memory of a render in tiles."""
    height, width = plate.pixels.shape[:2]
    step, scale, strips = max(_STRIP_PIXELS // width // _OVERLAP, 4) * _OVERLAP, 2 << _LEVEL, []
    for top in range(0, height, step):
        rows = slice(max(top - _OVERLAP, 0), top + step + _OVERLAP)
        beauty = np.ascontiguousarray(plate.pixels[rows, :, : plate.beauty])
        strip = Plate(beauty, plate.beauty, None if plate.long is None else plate.long[rows])
        proxy, own = make_proxy(merge(repaired(strip, sensor), sensor)), (top - rows.start) // scale
        strips.append([levels[_LEVEL][own : own + step // scale] for levels in (proxy.sharp, proxy.long)])
    sharp, long = map(np.concatenate, zip(*strips, strict=True))
    return Proxy([sharp], [long])


class _Witness:
    """A run's second frame, and the parabola through its neighbours."""

    def __init__(self, run: list[Proxy], sensor: Sensor) -> None:
        self._proxy, self._sensor = run[1], sensor
        matches = [match_frames(*tone_pair(run[1], other), coarse_flow)[0] for other in run[::2]]
        self._arriving = -matches[0].flow
        self._change = matches[1].flow - self._arriving if matches[1:] else np.zeros_like(self._arriving)
        seen = shrink(np.prod([match.visible for match in matches], axis=0)[None])[0]
        self._weight = seen * (np.hypot(*shrink(self._arriving)) > _LEAST_SPEED)
        self.moves = self._weight.mean() > _LEAST_MOVING

    def log_error(self, angle: float) -> float:
        short, long = exposures_by_time(self._sensor.ratio, angle)
        trial = replace(self._sensor, short=short, long=long)
        velocity: Flow = self._arriving + self._change * np.float32((1 + trial.blur_time) / 2)
        terms = reblur_terms(self._proxy, 0, trial, velocity, np.zeros((2, *self._weight.shape), np.float32))
        # Roots keep a few misfit blocks from deciding.
        error = np.sum(self._weight * np.sqrt(terms[..., ERROR] * terms[..., SAMPLES]))
        return 2 * float(np.log((error + 1e-9) / (np.sum(self._weight * terms[..., SAMPLES]) + 1e-9)))
