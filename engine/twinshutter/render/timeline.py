"""A take at any position: which frames that reads, and how. A position is a key's index and a share of the way on."""

import copy
import gc
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import ceil, floor, prod

import numpy as np

from twinshutter.arrays import Flow, Pixels, Plane, half_size
from twinshutter.backends import fetched
from twinshutter.frame import Window
from twinshutter.models.network import Networks
from twinshutter.motion.blocks import warp
from twinshutter.motion.flow import FlowEstimator
from twinshutter.render.memory import Tile
from twinshutter.render.pipeline import Interval, Pipeline
from twinshutter.render.repairs import Repairs, TakeGuide
from twinshutter.render.shots import Shots, keys_of
from twinshutter.render.sources import Layering, Sources
from twinshutter.render.take import Take
from twinshutter.synthesis.blend import blend, readings_of
from twinshutter.synthesis.layers import Layers
from twinshutter.synthesis.reversal import Sampling
from twinshutter.synthesis.texture import confidence, steadied
from twinshutter.timing.mapping import nearest_frame


@dataclass(frozen=True)
class Moment:
    start: int  # indices of keys; the same where one frame is shown whole
    end: int
    samplings: list[Sampling]  # none for a whole frame


class Timeline:
    def __init__(
        self,
        take: Take,
        repairs: Repairs,
        networks: Networks,
        flow: FlowEstimator | None,
        spare: int = 0,
        tiles: Sequence[Tile] = (),
    ) -> None:
        """`spare` more intervals are kept. With `tiles`, pixels come only from the timelines `within` this one."""
        self._take, self._settings, self._repairs = take, take.settings, repairs
        self._networks, self._flow = networks, flow
        self._spare = max(spare, bool(self._settings.shutter) or "vectors" in self._settings.extras)
        self.keys = keys_of(take)
        self.layers = Layers(take.header.names, take.meanings)
        self.shots = Shots(take, self.keys, None if tiles else lambda index: self.sources[index].thumbnail)
        self._cover(take.plates.canvas)

    def within(self, window: Window) -> "Timeline":
        """One that sees only a part of each frame, and shares this one's cuts."""
        part = copy.copy(self)
        part._cover(window)
        return part

    def forget(self) -> None:
        """Frees what is cached now. The caches refer to their owners, so they would wait for the collector."""
        del self.sources, self.pipeline
        gc.collect()

    def _cover(self, window: Window) -> None:
        take, keys, layers = self._take, self.keys, self.layers
        self.canvas, self.shape = window, (window.height, window.width, len(take.header.channels))
        layering = Layering(4 * prod(self.shape), layers.unmixed) if layers or self.shape[2] > 4 else None
        self.sources = Sources(
            lambda index: take.plates.read(keys.number(index), window),
            keys.indices,
            take.calibration.sensor,
            self._networks,
            layering,
            self._spare,
        )
        guide = TakeGuide(self.sources, keys, self.shots, self._repairs, self._flow, window)
        self.pipeline = Pipeline(self.sources, guide)

    def frames_needed(self, first: Fraction, last: Fraction) -> Sequence[int]:
        """The numbers of the source frames that are read for the positions from one to another."""
        margin = 0 if first == last == floor(first) else 1
        return [self.keys.number(index) for index in self.sources.read_for(floor(first) - margin, ceil(last) + margin)]

    def interval(self, index: int) -> Interval | None:
        """Its analysis, if its motion is followed."""
        if self.shots.is_cut(index) or self._settings.interpolation != "motion":
            return None
        self.shots.is_repeat(index)  # for the record
        dissolved = self._settings.blend_frames or ()
        if self.keys.number(index) in dissolved and self.keys.number(index + 1) in dissolved:
            return None
        return self.pipeline.intervals[index]

    def prepare(self, position: Fraction) -> None:
        """Does the work that is cached."""
        if position % 1:
            self.interval(floor(position))
        else:
            self.sources.prepare(floor(position))

    def ends(self, position: Fraction) -> tuple[int, int]:
        """The keys that are mixed there. Up to a cut, the last frame before it is held."""
        if self._settings.interpolation == "frame":
            position = nearest_frame(position)
        index = floor(position)
        return index, index + (index != position and not self.shots.is_cut(index))

    def moment(self, position: Fraction, adjusted: bool = True) -> Moment:
        (index, end), share = self.ends(position), float(position % 1)
        if index == end:
            return Moment(index, index, [])
        if not (interval := self.interval(index)):
            return Moment(index, index + 1, [Sampling.in_place(half_size(self.shape), share)])
        samplings = self.pipeline.samplings(interval, share, adjusted)
        if self._settings.texture == "steady":
            samplings = steadied(self.sources[index].proxy, self.sources[index + 1].proxy, samplings)
        return Moment(index, index + 1, samplings)

    def mixed(self, moment: Moment) -> Pixels:
        """A new array, with every channel mixed like light."""
        start, end = self.sources.frame(moment.start), self.sources.frame(moment.end)
        return blend(start, end, moment.samplings) if moment.samplings else start.sharp.copy()

    def frames(self, moment: Moment) -> tuple[Pixels, Pixels]:
        return self.sources.frame(moment.start).sharp, self.sources.frame(moment.end).sharp

    def readings(self, moment: Moment) -> Pixels:
        return readings_of((moment.samplings or [Sampling.in_place(half_size(self.shape), 0)])[0], self.shape)

    def confidence(self, moment: Moment) -> Plane:
        if not moment.samplings:
            return np.ones(half_size(self.shape), np.float32)
        return confidence(self.sources[moment.start].proxy, self.sources[moment.end].proxy, moment.samplings[0])

    def shot_around(self, position: Fraction, first: Fraction, last: Fraction) -> tuple[Fraction, Fraction]:
        """The part from `first` to `last` that no cut separates from a position."""
        before = next((n + 1 for n in range(floor(position) - 1, floor(first) - 1, -1) if self.shots.is_cut(n)), first)
        after = next((n for n in range(floor(position), ceil(last)) if self.shots.is_cut(n)), last)
        return Fraction(before), max(Fraction(after), position)

    def displacement(self, position: Fraction, target: Fraction) -> Flow:
        """How far what each half-size pixel shows moves from one position to another in the same shot."""
        first, last = self.shot_around(position, min(position, target), max(position, target))
        stops = sorted({first, *map(Fraction, range(ceil(first), floor(last) + 1)), last}, reverse=target < position)
        total = np.zeros((2, *half_size(self.shape)), np.float32)
        for here, there in pairwise(stops):
            if interval := self.interval(index := floor(min(here, there))):
                total += warp(self._leg(interval, float(here - index), float(there - index)), total)
        return total

    def _leg(self, interval: Interval, here: float, there: float) -> Flow:
        start, end = interval.paths
        if here in (0, 1):
            return end.moved(1 - there) if here else start.moved(there)
        (sampling,) = self.pipeline.samplings(interval, here, adjusted=False)
        offsets = np.ascontiguousarray(fetched(sampling.offsets).transpose(2, 0, 1))
        of_start = warp(start.moved(there) - start.moved(here), offsets[:2])
        of_end = warp(end.moved(1 - there) - end.moved(1 - here), offsets[2:])
        return np.where(sampling.mix[0] < 0.5, of_start, of_end)
