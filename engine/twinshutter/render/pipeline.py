"""The stages of a retime, and what is cached between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import floor

from twinshutter.arrays import Pixels, Planes
from twinshutter.models.network import NO_NETWORKS, Networks
from twinshutter.motion.blocks import block_grid
from twinshutter.motion.dis import dis_flow
from twinshutter.motion.evidence import Evidence, Testimony, blur_evidence, carried_back, neighbour_evidence
from twinshutter.motion.flow import FlowEstimator, Match, match_frames
from twinshutter.motion.invariants import block_contrast
from twinshutter.motion.nonlinear import Hearing
from twinshutter.motion.proxy import Proxy, make_proxy, tone_pair, tones_as_pixels
from twinshutter.motion.refiner import refined
from twinshutter.motion.trajectory import Paths, fit_bend
from twinshutter.render.cache import Cache
from twinshutter.sensor.merge import Merged, merge
from twinshutter.sensor.model import Plate, Sensor
from twinshutter.sensor.repair import repaired
from twinshutter.synthesis.adjustment import SAMPLINGS, samplings_of
from twinshutter.synthesis.blend import blend
from twinshutter.synthesis.reversal import reverse


@dataclass(frozen=True)
class Source:
    frame: Merged  # without the long exposure, of which motion needs only the proxy
    proxy: Proxy


@dataclass(frozen=True)
class Interval:
    number: int
    paths: tuple[Paths, Paths]
    tones: tuple[Pixels, Pixels] | None  # for the networks that adjust a sampling


class Pipeline:
    """A take at any source time. Safe to call from several threads; a result never depends on what is cached."""

    def __init__(
        self,
        read: Callable[[int], Plate],
        frames: range,
        sensor: Sensor,
        networks: Networks = NO_NETWORKS,
        flow: FlowEstimator | None = None,
    ) -> None:
        self._networks, self._flow = networks, flow
        self._frames = frames
        self.sensor = sensor
        # Interval n lies between frames n and n + 1. The sizes let a look-ahead thread run two intervals ahead.
        self._plates = Cache(read, 3)
        self._sound_plates = Cache(lambda number: repaired(self._plates[number], sensor), 3)
        self.sources = Cache(self._merge, 6)
        self.matches = Cache(self._match, 4)
        self.intervals = Cache(lambda interval: self.fitted(interval, self.evidence(interval)), 3)

    def pixels_at(self, time: Fraction) -> Pixels:
        """The scene at a source time, which may lie between frames. The result may be shared: do not write to it."""
        number = floor(time)
        if time == number:
            untouched = not self.sensor.layout.dual and not self.sensor.cfa
            return self._plates[number].pixels if untouched else self.sources[number].frame.sharp
        return self.between(self.intervals[number], float(time - number))

    def between(self, interval: Interval, share: float) -> Pixels:
        reversal = reverse(*interval.paths, share)
        samplings = samplings_of(reversal, interval.tones, self._networks) if interval.tones else [reversal.sampling]
        return blend(self.sources[interval.number].frame, self.sources[interval.number + 1].frame, samplings)

    def prepare(self, time: Fraction) -> None:
        """Does the part of `pixels_at` that is cached."""
        if time == floor(time):
            self.pixels_at(time)
        else:
            self.intervals[floor(time)]

    def frames_needed(self, time: Fraction) -> range:
        number = floor(time)
        merged = self._existing(number, number) if time == number else self._existing(number - 1, number + 2)
        needed = [*merged, *(n for n in map(self._merge_neighbour, merged) if n is not None)]
        return range(min(needed), max(needed) + 1)

    def tones(self, interval: int) -> tuple[Planes, Planes]:
        return tone_pair(self.sources[interval].proxy, self.sources[interval + 1].proxy)

    def evidence(self, interval: int) -> tuple[list[Evidence | None], list[Evidence | None]]:
        """For the paths of each of the interval's frames: its own testimony, then the other frame's."""
        before = self.matches[interval - 1][1] if interval - 1 in self._frames else None
        forward, backward = self.matches[interval]
        after = self.matches[interval + 1][0] if interval + 2 in self._frames else None
        at_start = self._testimony(interval, 1, forward, before)
        at_end = self._testimony(interval + 1, -1, backward, after)
        return [*at_start, *carried_back(at_end, forward)], [*at_end, *carried_back(at_start, backward)]

    def fitted(self, interval: int, evidence: Sequence[Sequence[Evidence | None]]) -> Interval:
        matches = self.matches[interval]
        tones = self.tones(interval) if self._networks.keys() & {"nonlinear_motion", *SAMPLINGS} else None
        network = self._networks.get("nonlinear_motion")
        if tones and network and any(evidence[0]):
            bends = [hearing.by(network) for hearing in map(Hearing, evidence, matches, map(block_contrast, tones))]
        else:
            bends = [fit_bend(items, block_grid(matches[0].flow)) for items in evidence]
        start, end = map(Paths.of, matches, bends)
        return Interval(interval, (start, end), tones and (tones_as_pixels(tones[0]), tones_as_pixels(tones[1])))

    def _existing(self, first: int, last: int) -> range:
        return range(max(first, self._frames.start), min(last + 1, self._frames.stop))

    def _merge_neighbour(self, number: int) -> int | None:
        if not self.sensor.layout.interleaved:
            return None
        return next((n for n in (number - 1, number + 1) if n in self._frames), None)

    def _merge(self, number: int) -> Source:
        other = self._merge_neighbour(number)
        neighbour = None if other is None else self._sound_plates[other]
        frame = merge(self._sound_plates[number], self.sensor, neighbour, self._networks)
        return Source(replace(frame, long=None), make_proxy(frame))

    def _match(self, interval: int) -> tuple[Match, Match]:
        tones = self.tones(interval)
        if self._flow:
            return match_frames(*tones, self._flow)
        matches, refiner = match_frames(*tones, dis_flow), self._networks.get("flow_refiner")
        return refined(*tones, matches, refiner) if refiner else matches

    def _testimony(self, number: int, direction: int, match: Match, beyond: Match | None) -> Testimony:
        blur = None
        if self.sensor.records_motion:
            proxy = self.sources[number].proxy
            blur = blur_evidence(proxy, self.sensor, match, direction, self._networks.get("blur2flow"))
        return Testimony(neighbour_evidence(match, beyond) if beyond else None, blur)
