"""The stages of a retime, and what is cached between them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from math import floor

from twinshutter.arrays import Pixels
from twinshutter.models import NO_NETWORKS, Networks
from twinshutter.motion.blocks import shrink
from twinshutter.motion.dis import dis_flow
from twinshutter.motion.evidence import Evidence, blur_evidence, carried_back, neighbour_evidence
from twinshutter.motion.flow import Match, match_frames
from twinshutter.motion.proxy import Proxy, make_proxy, tone_pair
from twinshutter.motion.trajectory import Paths, fit_bend
from twinshutter.render.cache import Cache
from twinshutter.sensor.merge import Merged, merge
from twinshutter.sensor.model import Plate, Sensor
from twinshutter.sensor.repair import repaired
from twinshutter.synthesis.blend import blend
from twinshutter.synthesis.reversal import reverse


@dataclass(frozen=True)
class _Source:
    frame: Merged  # without the long exposure, of which motion needs only the proxy
    proxy: Proxy


class Pipeline:
    """A take at any source time. Safe to call from several threads; a result never depends on what is cached."""

    def __init__(
        self, read: Callable[[int], Plate], frames: range, sensor: Sensor, networks: Networks = NO_NETWORKS
    ) -> None:
        self._networks = networks
        self._frames = frames
        self._sensor = sensor
        # Interval n lies between frames n and n + 1. The sizes let a look-ahead thread run two intervals ahead.
        self._plates = Cache(read, 3)
        self._sound_plates = Cache(lambda number: repaired(self._plates[number], sensor), 3)
        self._sources = Cache(self._merge, 6)
        self._matches = Cache(self._match, 4)
        self._intervals = Cache(self._fit, 3)

    def pixels_at(self, time: Fraction) -> Pixels:
        """The scene at a source time, which may lie between frames. The result may be shared: do not write to it."""
        number = floor(time)
        if time == number:
            untouched = not self._sensor.layout.dual and not self._sensor.cfa
            return self._plates[number].pixels if untouched else self._sources[number].frame.sharp
        sampling = reverse(*self._intervals[number], float(time - number))
        return blend(self._sources[number].frame, self._sources[number + 1].frame, sampling)

    def prepare(self, time: Fraction) -> None:
        """Does the part of `pixels_at` that is cached."""
        if time == floor(time):
            self.pixels_at(time)
        else:
            self._intervals[floor(time)]

    def frames_needed(self, time: Fraction) -> range:
        number = floor(time)
        merged = self._existing(number, number) if time == number else self._existing(number - 1, number + 2)
        needed = [*merged, *(n for n in map(self._merge_neighbour, merged) if n is not None)]
        return range(min(needed), max(needed) + 1)

    def _existing(self, first: int, last: int) -> range:
        return range(max(first, self._frames.start), min(last + 1, self._frames.stop))

    def _merge_neighbour(self, number: int) -> int | None:
        if not self._sensor.layout.interleaved:
            return None
        return next((n for n in (number - 1, number + 1) if n in self._frames), None)

    def _merge(self, number: int) -> _Source:
        other = self._merge_neighbour(number)
        neighbour = None if other is None else self._sound_plates[other]
        frame = merge(self._sound_plates[number], self._sensor, neighbour, self._networks)
        return _Source(replace(frame, long=None), make_proxy(frame))

    def _match(self, interval: int) -> tuple[Match, Match]:
        return match_frames(*tone_pair(self._sources[interval].proxy, self._sources[interval + 1].proxy), dis_flow)

    def _fit(self, interval: int) -> tuple[Paths, Paths]:
        before = self._matches[interval - 1][1] if interval - 1 in self._frames else None
        forward, backward = self._matches[interval]
        after = self._matches[interval + 1][0] if interval + 2 in self._frames else None
        at_start = self._evidence(interval, 1, forward, before)
        at_end = self._evidence(interval + 1, -1, backward, after)
        return self._paths(forward, at_start, at_end), self._paths(backward, at_end, at_start)

    def _paths(self, match: Match, own: list[Evidence], opposite: list[Evidence]) -> Paths:
        return Paths.of(match, fit_bend(own + carried_back(opposite, match), shrink(match.visible[None]).shape[1:]))

    def _evidence(self, number: int, direction: int, match: Match, beyond: Match | None) -> list[Evidence]:
        evidence = [] if beyond is None else [neighbour_evidence(match, beyond)]
        if self._sensor.records_motion:
            evidence.append(blur_evidence(self._sources[number].proxy, self._sensor, match, direction))
        return evidence
