"""One output frame: its stretch of the take, and the light gathered over its shutter."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import groupby, pairwise
from math import ceil, floor
from statistics import median

import cv2
import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.render.settings import Settings
from twinshutter.render.timeline import Moment, Timeline
from twinshutter.timing.mapping import Time, held_within

Clock = Callable[[Fraction], Fraction]  # the source time that lies some part of an output frame from this one

_PROBES = 4  # on each side of the centre; between them the clock is taken as steady
_MOST_SAMPLES = 256
_SPACING = 1.25  # pixels between samples, at most, for a highlight to draw an unbroken line
_FEW = 2  # with more samples in an interval than this, blur hides what the networks would adjust


class Exposure:
    """For one thread."""

    def __init__(
        self, timeline: Timeline, settings: Settings, source: range, clock: Clock, number: Time | None
    ) -> None:
        self.number = number  # of the output frame, unless it was asked for by source time
        self.timeline, self.settings, self._source, self._clock = timeline, settings, source, clock
        self.time = clock(Fraction(0))
        self.position = self._position(self.time)
        times = self._times(Fraction(settings.shutter) / 720) if settings.shutter else [self.time]
        self._positions = list(map(self._position, times))
        self._centre: Moment | None = None

    def on(self, timeline: Timeline, settings: Settings | None = None) -> "Exposure":
        return Exposure(timeline, settings or self.settings, self._source, self._clock, self.number)

    @property
    def centre(self) -> Moment:
        # Not a cached_property, whose lock is shared by all instances before Python 3.12.
        self._centre = self._centre or self.timeline.moment(self.position)
        return self._centre

    @property
    def neighbours(self) -> tuple[Fraction, Fraction]:
        """The positions of the output frames before and after."""
        times = self._times(Fraction(1))
        return self._position(times[0]), self._position(times[-1])

    def deciding_positions(self) -> list[Fraction]:
        """All that its pixels take from the timing."""
        return [*self._visited(), *([self._speed()] if self.timeline.layers.has_vectors else [])]

    def frames_needed(self) -> Sequence[int]:
        positions = self._visited()
        return self.timeline.frames_needed(min(positions), max(positions))

    def pixels(self) -> Pixels:
        """Over the whole canvas. They are read-only where they are shared with a cache."""
        timeline, layers = self.timeline, self.timeline.layers
        still = len(set(self._positions)) == 1
        if still and not self.centre.samplings:
            pixels = timeline.sources.whole(self.centre.start).view()
            pixels.flags.writeable = False
        else:
            pixels = self._gathered([(self.centre, 1.0)] if still else self._samples())
        return layers.at_speed(pixels, float(self._speed())) if layers.has_vectors else pixels

    def _visited(self) -> list[Fraction]:
        return [*self._positions, *(self.neighbours if "vectors" in self.settings.extras else ())]

    def _speed(self) -> Fraction:
        times = self._times(Fraction(1, 2))
        return times[-1] - times[0]

    def _gathered(self, samples: Iterable[tuple[Moment, float]]) -> Pixels:
        timeline, layers = self.timeline, self.timeline.layers
        mean, total, ranks = None, 0.0, layers.new_ranks(timeline.shape)
        for moment, weight in samples:
            mixed, total = timeline.mixed(moment), total + weight
            if mean is None:
                mean = mixed
            else:  # as a step from the mean, which leaves a constant, such as a solid alpha, exact
                rows, flat = mixed.reshape(len(mixed), -1), mean.reshape(len(mean), -1)
                cv2.scaleAdd(cv2.subtract(rows, flat, rows), weight / total, flat, flat)
            if ranks:
                layers.add_ranks(ranks, timeline.frames(moment), timeline.readings(moment), weight)
        assert mean is not None
        if layers:
            layers.restore(mean, timeline.frames(self.centre), timeline.readings(self.centre), ranks)
        return mean

    def _samples(self) -> Iterator[tuple[Moment, float]]:
        """Each interval is sampled as finely as its own motion needs."""
        first, last = self.timeline.shot_around(self.position, min(self._positions), max(self._positions))
        origin = floor(first)
        probes = [float(min(max(position, first), last) - origin) for position in self._positions]
        instants = np.interp((np.arange(_MOST_SAMPLES) + 0.5) / _MOST_SAMPLES, np.linspace(0, 1, len(probes)), probes)
        for offset, group in groupby(instants, floor):
            run = np.array(list(group))
            interval = self.timeline.interval(origin + offset) if run.max() > offset else None
            travel = np.abs(np.diff(run)).sum() * (interval.pace if interval else 0)
            count = min(max(ceil(travel / _SPACING), 1), len(run))
            for part in np.array_split(run, count):
                yield self.timeline.moment(origin + Fraction(part.mean()), count <= _FEW), len(part) / _MOST_SAMPLES

    def _times(self, reach: Fraction) -> list[Fraction]:
        """At even steps to `reach` on each side. Where the clock jumps, as at the end of a loop, they stand still."""
        times = [self._clock(reach * step / _PROBES) for step in range(-_PROBES, _PROBES + 1)]
        longest = 4 * median(abs(after - before) for before, after in pairwise(times)) + 1
        for outwards in range(_PROBES, len(times)), range(_PROBES, -1, -1):
            jumped = False
            for inner, outer in pairwise(outwards):
                jumped = jumped or abs(times[outer] - times[inner]) > longest
                times[outer] = times[inner] if jumped else times[outer]
        return times

    def _position(self, time: Fraction) -> Fraction:
        return self.timeline.keys.position(held_within(self._source, time))
