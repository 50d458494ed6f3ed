"""A take's merged frames, and how many of them are kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.models.network import NO_NETWORKS, Networks
from twinshutter.motion.continuity import thumbnail
from twinshutter.motion.proxy import Proxy, make_proxy
from twinshutter.render.cache import Cache
from twinshutter.render.memory import LARGE_FRAME
from twinshutter.sensor.merge import Merged, merge
from twinshutter.sensor.model import Plate, Sensor
from twinshutter.sensor.repair import repaired


@dataclass(frozen=True)
class Source:
    frame: Merged  # without the long exposure, of which motion needs only the proxy
    proxy: Proxy
    thumbnail: Pixels


@dataclass(frozen=True)
class Layering:
    """For a take with many channels. Motion looks further ahead than synthesis, and keeps only the beauty."""

    frame_bytes: int
    unmixed: Sequence[int]  # channels of a merged frame


class Sources:
    def __init__(
        self,
        read: Callable[[int], Plate],
        numbers: range,
        sensor: Sensor,
        networks: Networks = NO_NETWORKS,
        layering: Layering | None = None,
        spare: int = 0,
    ) -> None:
        """`spare` more frames are kept, for output frames that draw on several intervals."""
        self.numbers, self.sensor, self.networks, self.spare = numbers, sensor, networks, spare
        self._layering = layering
        self._ordinary = not sensor.layout.dual and not sensor.cfa
        large = layering is not None and layering.frame_bytes > LARGE_FRAME
        # The sizes let a look-ahead thread run two intervals ahead.
        self._plates = Cache(read, 0 if large else 6 if layering or self._ordinary else 2)
        self._sound_plates = Cache(self._sound_plate, 2)
        self._sources = Cache(self._merge, 6 + spare)
        self._layered = Cache(self._with_layers, 2 if large else 3 + spare)

    def __getitem__(self, number: int) -> Source:
        return self._sources[number]

    def frame(self, number: int) -> Merged:
        """With every channel, fit to be mixed."""
        return self._layered[number] if self._layering else self[number].frame

    def whole(self, number: int) -> Pixels:
        """As it is shown at its own time, which on an ordinary plate is exactly as it was read."""
        return self._plates[number].pixels if self._ordinary else self.frame(number).sharp

    def prepare(self, number: int) -> None:
        if not self._ordinary:
            self[number]

    def read_for(self, first: int, last: int) -> range:
        """The plates that those of these frames which exist are merged from."""
        ends = max(first, self.numbers[0]), min(last, self.numbers[-1])
        needed = [n for end in ends for n in (end, self._neighbour(end)) if n is not None]
        return range(min(needed), max(needed) + 1)

    def _neighbour(self, number: int) -> int | None:
        if not self.sensor.layout.interleaved:
            return None
        return next((n for n in (number - 1, number + 1) if n in self.numbers), None)

    def _sound_plate(self, number: int) -> Plate:
        plate = self._plates[number]
        if self._layering:
            plate = replace(plate, pixels=np.ascontiguousarray(plate.pixels[..., : plate.beauty]))
        return repaired(plate, self.sensor)

    def _merge(self, number: int) -> Source:
        other = self._neighbour(number)
        neighbour, plate = None if other is None else self._sound_plates[other], self._sound_plates[number]
        frame = merge(plate, self.sensor, neighbour, self.networks)
        return Source(replace(frame, long=None), make_proxy(frame), thumbnail(plate))

    def _with_layers(self, number: int) -> Merged:
        assert self._layering
        frame, plate = self[number].frame, self._plates[number]
        if not self._ordinary:
            plate = Plate(np.concatenate([frame.sharp, plate.pixels[..., plate.beauty :]], axis=2))
        return replace(frame, sharp=repaired(plate, self.sensor, self._layering.unmixed).pixels)
