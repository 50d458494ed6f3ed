"""A take with missing frames, as runs of frames and the gaps between them."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import TypeAlias

from twinshutter.arrays import Pixels
from twinshutter.render.cache import Cache
from twinshutter.render.interpolation import Interpolator
from twinshutter.sensor.model import Exposure, Plate, Sensor

Read: TypeAlias = Callable[[int], Plate]

_OPEN_STRETCHES = 3  # a run, a gap and the next run; each has caches of its own


class Bridged:
    """A gap is a take of the two frames either side of it, shot at a lower rate."""

    def __init__(
        self, make: Callable[[Read, range, Sensor], Interpolator], read: Read, runs: Sequence[range], sensor: Sensor
    ) -> None:
        self._make, self._read, self._sensor = make, read, sensor
        self._stretches = [runs[0]]  # a gap's step is its length
        for before, after in pairwise(runs):
            self._stretches += [range(before[-1], after[0] + 1, after[0] - before[-1]), after]
        self._starts = [run.start for run in runs]
        self._interpolators = Cache(self._open, _OPEN_STRETCHES)

    def pixels_at(self, time: Fraction) -> Pixels:
        index, own_time = self._locate(time)
        return self._interpolators[index].pixels_at(own_time)

    def prepare(self, time: Fraction) -> None:
        index, own_time = self._locate(time)
        self._interpolators[index].prepare(own_time)

    def frames_needed(self, time: Fraction) -> Sequence[int]:
        index, own_time = self._locate(time)
        return [self._stretches[index][number] for number in self._interpolators[index].frames_needed(own_time)]

    def _locate(self, time: Fraction) -> tuple[int, Fraction]:
        """The stretch that holds a time, and that time counted in its frames."""
        index = 2 * (bisect_right(self._starts, time) - 1)
        index += time > self._stretches[index][-1]
        return index, (time - self._stretches[index].start) / self._stretches[index].step

    def _open(self, index: int) -> Interpolator:
        frames, sensor = self._stretches[index], self._sensor

        def shortened(exposure: Exposure) -> Exposure:
            return replace(exposure, start=exposure.start / frames.step, end=exposure.end / frames.step)

        readout = sensor.row_readout / frames.step
        slower = replace(sensor, short=shortened(sensor.short), long=shortened(sensor.long), row_readout=readout)
        return self._make(lambda number: self._read(frames[number]), range(len(frames)), slower)
