"""The channels that are not mixed like light, each by its meaning."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Pixels
from twinshutter.backends import launch
from twinshutter.channels import Meaning, split_name
from twinshutter.errors import InputError

_OPPOSITES = {"forward": "backward", "backward": "forward"}


class Layers:
    def __init__(self, names: Sequence[str], meanings: Sequence[Meaning]) -> None:
        groups: defaultdict[Meaning, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for index, (name, meaning) in enumerate(zip(names, meanings, strict=True)):
            layer, component = split_name(name)
            if component == "a" and meaning in (Meaning.NORMAL, Meaning.VECTOR) and "motion" not in layer.lower():
                continue  # a coverage beside the direction
            groups[meaning][re.sub(r"\d\d$", "", layer) if meaning is Meaning.CRYPTOMATTE else layer].append(index)

        def every(meaning: Meaning) -> list[int]:
            return [index for group in groups[meaning].values() for index in group]

        self._vectors = every(Meaning.VECTOR)
        self.has_vectors = bool(self._vectors)
        self._picked = every(Meaning.PICKED) + self._vectors
        self._normals = list(groups[Meaning.NORMAL].values())
        self._mattes = [_in_rank_order(names, group) for group in groups[Meaning.CRYPTOMATTE].values()]
        self._opposites = {index: _opposite(names, index) for index in self._vectors}
        self.unmixed = self._picked + every(Meaning.CRYPTOMATTE)  # whose values must reach the output untouched

    def __bool__(self) -> bool:
        return bool(self.unmixed or self._normals)

    def new_ranks(self, shape: tuple[int, ...]) -> list[Pixels]:
        """An empty sum for each Cryptomatte."""
        return [np.zeros((*shape[:2], len(channels)), np.float32) for channels in self._mattes]

    def add_ranks(self, ranks: list[Pixels], frames: tuple[Pixels, Pixels], readings: Pixels, weight: float) -> None:
        for ranked, channels in zip(ranks, self._mattes, strict=True):
            launch("rank_ids", ranked, *frames, readings, _listed(channels), weight)

    def restore(self, mixed: Pixels, frames: tuple[Pixels, Pixels], readings: Pixels, ranks: list[Pixels]) -> None:
        """Corrects a frame in which every channel was mixed like light."""
        if self._picked:
            launch("pick_channels", mixed, *frames, readings, _listed(self._picked))
        for channels in self._normals:
            launch("restore_length", mixed, *frames, readings, _listed(channels))
        for ranked, channels in zip(ranks, self._mattes, strict=True):
            mixed[..., channels] = ranked

    def at_speed(self, pixels: Pixels, speed: float) -> Pixels:
        """With the vectors in pixels for each output frame. Played backwards, forward and backward ones swap."""
        if speed == 1:
            return pixels
        result = pixels if pixels.flags.writeable else pixels.copy()
        sources = [self._opposites[index] if speed < 0 else index for index in self._vectors]
        scales = np.where(np.equal(sources, self._vectors), speed, -speed).astype(np.float32)
        result[..., self._vectors] = pixels[..., sources] * scales
        return result


def _in_rank_order(names: Sequence[str], channels: list[int]) -> list[int]:
    components = {index: split_name(names[index]) for index in channels}
    if len(channels) % 2 or any(component not in tuple("rgba") for _, component in components.values()):
        raise InputError(f"{names[channels[0]]} is not in a whole Cryptomatte. Give its meaning with --channel-rules.")
    return sorted(channels, key=lambda index: (components[index][0], "rgba".index(components[index][1])))


def _opposite(names: Sequence[str], index: int) -> int:
    """The channel of the other direction, or this one if there is none."""
    wanted = re.sub("forward|backward", lambda found: _OPPOSITES[found[0]], names[index].lower())
    return next((other for other, name in enumerate(names) if name.lower() == wanted), index)


def _listed(channels: list[int]) -> NDArray[np.int32]:
    return np.array([[channels]], np.int32)
