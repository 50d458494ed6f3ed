"""What artists give to repair a shot's motion: a matte, another clip, or vectors of their own."""

from collections.abc import Iterable, Mapping

import numpy as np

from twinshutter.arrays import Flow, Pixels, Plane, Planes
from twinshutter.errors import InputError
from twinshutter.frame import Window, reframed
from twinshutter.io.decoding import Decoder
from twinshutter.io.opening import Footage, open_source
from twinshutter.io.source import Source
from twinshutter.motion.blocks import shrink
from twinshutter.motion.flow import FlowEstimator, Match, match_frames, matches_of
from twinshutter.motion.mattes import match_layers
from twinshutter.motion.proxy import Proxy, make_proxy, tone_pair
from twinshutter.render.cache import Cache
from twinshutter.render.keys import Keys
from twinshutter.render.pipeline import Guide
from twinshutter.render.shots import Shots
from twinshutter.render.sources import Sources
from twinshutter.render.take import Take
from twinshutter.sensor.merge import Merged

VECTOR_CHANNELS = "forward.u", "forward.v", "backward.u", "backward.v"
_LARGEST = 1e9


class Aid:
    """Footage that matches the take frame for frame. One image alone serves every frame."""

    def __init__(self, footage: Footage, flag: str, take: Take, colorspace: str | None = "linear") -> None:
        self.source = source = open_source(footage)
        self._decoder, self.flag = Decoder(source, colorspace), flag
        self._still = len(source.frames) == 1 and source.pattern is None
        # A movie has no frame numbers, so it starts with the take.
        self._shift = -take.shift if source.pattern or source is footage else source.frames[0] - take.source.frames[0]
        sizes = source.header.display_window, take.source.header.display_window
        if sizes[0] != sizes[1]:
            raise InputError(f"{source.name} is {sizes[0]}, but {take.source.name} is {sizes[1]}. Check {flag}.")

    def check(self, numbers: Iterable[int]) -> None:
        for number in sorted(set(map(self._own, numbers))):
            if not self.source.has(number):
                raise InputError(f"{self.source.name} lacks frame {number}, which {self.flag} needs. Restore it.")
            self.source.check(number)

    def channels(self, *names: str) -> list[int]:
        """The indices of those that it has."""
        own = [name.lower() for name in self.source.header.names]
        return [own.index(name) for name in names if name in own]

    def digest(self, number: int) -> str:
        return self.source.digest(self._own(number))

    def read(self, number: int, channels: list[int], window: Window) -> Pixels:
        self.check([number])
        frame = self._decoder.read(self._own(number))
        pixels = reframed(frame.pixels.take(channels, axis=2), frame.header.data_window, window)
        return np.nan_to_num(pixels, posinf=0, neginf=0).clip(-_LARGEST, _LARGEST)

    def _own(self, number: int) -> int:
        return self.source.frames[0] if self._still else number + self._shift


class Repairs:
    def __init__(self, take: Take, supplied: Mapping[str, Source]) -> None:
        matte, picture, vectors = (
            supplied.get(name) or getattr(take.settings, name) for name in ("matte", "motion_source", "vectors")
        )
        self.matte = Aid(matte, "--matte", take) if matte else None
        self.picture = Aid(picture, "--motion-source", take, None) if picture else None
        self.vectors = Aid(vectors, "--vectors", take) if vectors else None
        self.aids = [aid for aid in (self.matte, self.picture, self.vectors) if aid]
        if self.vectors and len(self.vectors.channels(*VECTOR_CHANNELS)) < len(VECTOR_CHANNELS):
            raise InputError(f"{self.vectors.source.name} must have the channels {', '.join(VECTOR_CHANNELS)}.")

    def matte_at(self, number: int, window: Window) -> Plane:
        """Its alpha, or else its first channel."""
        assert self.matte
        matte = self.matte.read(number, self.matte.channels("a") or [0], window)
        return np.asarray(shrink(matte.clip(0, 1).transpose(2, 0, 1), 2)[0])

    def proxy_at(self, number: int, window: Window) -> Proxy:
        assert self.picture
        beauty = self.picture.source.header.beauty
        return make_proxy(Merged(self.picture.read(number, list(range(beauty)), window), beauty))

    def vectors_at(self, number: int, window: Window) -> tuple[Flow, Flow]:
        """To the next frame and to the one before. Nuke's v points up."""
        assert self.vectors
        planes = self.vectors.read(number, self.vectors.channels(*VECTOR_CHANNELS), window)[::2, ::2].transpose(2, 0, 1)
        halved = np.ascontiguousarray(planes.clip(-1e4, 1e4) * np.array([0.5, -0.5] * 2, np.float32)[:, None, None])
        return halved[:2], halved[2:]


class TakeGuide(Guide):
    """Knows a take's gaps, cuts and repairs."""

    def __init__(
        self, sources: Sources, keys: Keys, shots: Shots, repairs: Repairs, flow: FlowEstimator | None, window: Window
    ) -> None:
        super().__init__(sources)
        self._keys, self._shots, self._repairs, self._flow = keys, shots, repairs, flow
        self._mattes = Cache(lambda index: repairs.matte_at(keys.number(index), window), 3)
        self._proxies = Cache(lambda index: repairs.proxy_at(keys.number(index), window), 4)
        self._vectors = Cache(lambda index: repairs.vectors_at(keys.number(index), window), 3)

    def tones(self, interval: int) -> tuple[Planes, Planes]:
        if self._repairs.picture:
            return tone_pair(self._proxies[interval], self._proxies[interval + 1])
        return super().tones(interval)

    def matches(self, interval: int) -> tuple[Match, Match]:
        tones = self.tones(interval)
        if self._repairs.vectors:
            span = np.float32(self.span(interval))
            return matches_of(*tones, self._vectors[interval][0] * span, self._vectors[interval + 1][1] * span)
        if self._repairs.matte:
            return match_layers(tones, (self._mattes[interval], self._mattes[interval + 1]), self._match)
        return self._match(*tones)

    def span(self, interval: int) -> float:
        return self._keys.spans.get(interval, 1)

    def continues(self, interval: int, neighbour: int) -> bool:
        return self._shots.continues(interval, neighbour)

    def _match(self, start: Planes, end: Planes) -> tuple[Match, Match]:
        return match_frames(start, end, self._flow) if self._flow else super()._match(start, end)
