"""The stages of a retime, and what is cached between them."""

from collections.abc import Sequence
from dataclasses import dataclass

from twinshutter.arrays import Pixels, Planes
from twinshutter.motion.ballistics import bend_flyers
from twinshutter.motion.blocks import block_grid
from twinshutter.motion.dis import dis_flow
from twinshutter.motion.evidence import Evidence, Testimony, blur_evidence, carried_back, neighbour_evidence
from twinshutter.motion.flow import Match, match_frames
from twinshutter.motion.invariants import block_contrast, length
from twinshutter.motion.nonlinear import Hearing
from twinshutter.motion.proxy import tone_pair, tones_as_pixels
from twinshutter.motion.refiner import refined
from twinshutter.motion.trajectory import Paths, fit_bend
from twinshutter.render.cache import Cache
from twinshutter.render.sources import Sources
from twinshutter.synthesis.adjustment import SAMPLINGS, samplings_of
from twinshutter.synthesis.blend import blend
from twinshutter.synthesis.reversal import Sampling, reverse


@dataclass(frozen=True)
class Interval:
    """Interval n lies between frames n and n + 1."""

    number: int
    paths: tuple[Paths, Paths]
    pace: float  # the plate's pixels that the fastest things cross in it
    tones: tuple[Pixels, Pixels] | None  # for the networks that adjust a sampling


class Guide:
    """Where an interval's motion comes from. This one knows only evenly spaced frames of one shot."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def tones(self, interval: int) -> tuple[Planes, Planes]:
        return tone_pair(self._sources[interval].proxy, self._sources[interval + 1].proxy)

    def matches(self, interval: int) -> tuple[Match, Match]:
        return self._match(*self.tones(interval))

    def span(self, interval: int) -> float:
        """In frame periods."""
        return 1

    def continues(self, interval: int, neighbour: int) -> bool:
        """Whether the motion of the interval before or after says anything of this one's."""
        return True

    def _match(self, start: Planes, end: Planes) -> tuple[Match, Match]:
        matches, refiner = match_frames(start, end, dis_flow), self._sources.networks.get("flow_refiner")
        return refined(start, end, matches, refiner) if refiner else matches


class Pipeline:
    """Safe to call from several threads; a result never depends on what is cached."""

    def __init__(self, sources: Sources, guide: Guide | None = None) -> None:
        self.sources, self.sensor, self._networks = sources, sources.sensor, sources.networks
        self.guide = guide or Guide(sources)
        self.matches = Cache(self.guide.matches, 4)
        self.intervals = Cache(lambda interval: self.fitted(interval, self.evidence(interval)), 3 + sources.spare)

    def between(self, interval: Interval, share: float) -> Pixels:
        """The scene after a share of an interval, with every channel mixed like light."""
        frames = self.sources.frame(interval.number), self.sources.frame(interval.number + 1)
        return blend(*frames, self.samplings(interval, share))

    def samplings(self, interval: Interval, share: float, adjusted: bool = True) -> list[Sampling]:
        reversal = reverse(*interval.paths, share)
        if adjusted and interval.tones:
            return samplings_of(reversal, interval.tones, self._networks)
        return [reversal.sampling]

    def evidence(self, interval: int) -> tuple[list[Evidence | None], list[Evidence | None]]:
        """For the paths of each of the interval's frames: its own testimony, then the other frame's."""
        at_start, at_end = self._testimony(interval, 0), self._testimony(interval, 1)
        forward, backward = self.matches[interval]
        return [*at_start, *carried_back(at_end, forward)], [*at_end, *carried_back(at_start, backward)]

    def fitted(self, interval: int, evidence: Sequence[Sequence[Evidence | None]]) -> Interval:
        matches = self.matches[interval]
        tones = self.guide.tones(interval) if self._networks.keys() & {"nonlinear_motion", *SAMPLINGS} else None
        network = self._networks.get("nonlinear_motion")
        if tones and network and any(evidence[0]):
            bends = [hearing.by(network) for hearing in map(Hearing, evidence, matches, map(block_contrast, tones))]
        else:
            bends = [fit_bend(items, block_grid(matches[0].flow)) for items in evidence]
        start, end = map(Paths.of, matches, bends)
        if not self.sensor.records_motion:
            bend_flyers((start, end), matches, [self._beyond(interval, side) for side in (0, 1)])
        speeds = length(start.flow[:, ::2, ::2]) + length(start.bend[:2, ::2, ::2]) / 2
        pace = 2 * float((speeds * (matches[0].visible[::2, ::2] > 0.5)).max())
        return Interval(interval, (start, end), pace, tones and (tones_as_pixels(tones[0]), tones_as_pixels(tones[1])))

    def _testimony(self, interval: int, side: int) -> Testimony:
        """Of the start frame (0) or the end frame (1)."""
        span, neighbour, blur = self.guide.span(interval), None, None
        if beyond := self._beyond(interval, side):
            neighbour = neighbour_evidence(self.matches[interval][side], *beyond)
        if self.sensor.records_motion:
            proxy, match = self.sources[interval + side].proxy, self.matches[interval][side]
            blur = blur_evidence(proxy, self.sensor, match, span * (1 - 2 * side), self._networks.get("blur2flow"))
        return Testimony(neighbour, blur)

    def _beyond(self, interval: int, side: int) -> tuple[Match, float] | None:
        """From that frame to its other neighbour, and how many times as long that takes as the interval."""
        beside = interval + 2 * side - 1
        if beside not in self.sources.numbers[:-1] or not self.guide.continues(interval, beside):
            return None
        return self.matches[beside][1 - side], self.guide.span(beside) / self.guide.span(interval)
