"""What the networks learn from: scenes cut from stills, and stretches of real clips."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Pixels, Plane
from twinshutter.errors import InputError
from twinshutter.io.decoding import Decoder
from twinshutter.io.opening import open_source
from twinshutter.scenes.generator import flying_things, random_scene
from twinshutter.scenes.pictures import Pictures, procedural_picture
from twinshutter.scenes.scene import Scene
from twinshutter.scenes.stills import Stills

_RUN = 48  # frames in a row that are kept from a clip
_FEWEST_FRAMES = 9
_MOST_RUNS = 18  # over all clips: 1.3 GB
_MOST_PIXELS = 250_000  # a clip is shrunk to this, which also hides its compression
SPAN = 4  # source frames that a shot lasts: from time -1.5 to 2.5

Run: TypeAlias = NDArray[np.float16]  # (frames, height, width, 3)


@dataclass(frozen=True)
class Footage:
    """A crop of a real clip, with things flying over it. `period` of its frames make one source frame."""

    frames: Run
    period: int
    things: Scene

    def exposed(self, start: float, end: float) -> Pixels:
        """Each of the clip's frames counts for as long as it overlaps the exposure."""
        edges = (np.arange(len(self.frames) + 1) - 0.5 - 3 * self.period // 2) / self.period
        overlaps = np.diff(edges.clip(start - 1e-6, end + 1e-6))
        shown = np.flatnonzero(overlaps)
        shares = (overlaps[shown] / overlaps.sum()).astype(np.float32)
        return self.things.exposed(start, end, np.tensordot(shares, self.frames[shown].astype(np.float32), 1))

    def near_flying(self, time: float) -> Plane:
        return self.things.near_flying(time)


Shot: TypeAlias = Scene | Footage


class Material:
    def __init__(
        self,
        stills: Path | None = None,
        clips: Sequence[Path] = (),
        real_share: float = 0.3,
        colorspace: str | None = None,
    ) -> None:
        """Without stills, scenes are cut from procedural pictures. `real_share` of the shots come from the clips."""
        self._pictures: Pictures = Stills(stills) if stills else procedural_picture
        self._clips = [Decoder(open_source(clip), colorspace) for clip in clips]
        self._real_share = real_share if clips else 0
        for source in (clip.source for clip in self._clips):
            if len(source.frames) < _FEWEST_FRAMES:
                raise InputError(f"{source.name} has {len(source.frames)} frames. Train on {_FEWEST_FRAMES} or more.")

    def scene(self, rng: np.random.Generator, size: int, clutter: float = 1) -> Scene:
        return random_scene(self._pictures, rng, size, size, clutter)

    def shot(self, rng: np.random.Generator, size: int, periods: Sequence[int], clutter: float = 1) -> Shot:
        """A scene, or footage with one of these periods."""
        if rng.random() >= self._real_share:
            return self.scene(rng, size, clutter)
        run = self._runs[rng.integers(len(self._runs))]
        period = min(int(rng.choice(periods)), (len(run) - 1) // SPAN)
        first = rng.integers(len(run) - SPAN * period)
        frames = _lively_crop(rng, run[first : first + SPAN * period + 1], size)
        frames = frames[:: rng.choice([-1, 1]), :: rng.choice([-1, 1]), :: rng.choice([-1, 1])]
        frames = frames.transpose(0, 2, 1, 3) if rng.random() < 0.5 else frames
        return Footage(frames, period, flying_things(self._pictures, rng, size, size))

    @cached_property
    def _runs(self) -> list[Run]:
        runs = []
        for clip in self._clips:
            numbers = clip.source.frames
            count = min(max(_MOST_RUNS // len(self._clips), 1), max(len(numbers) // _RUN, 1))
            for first in np.linspace(0, max(len(numbers) - _RUN, 0), count).astype(int):
                runs.append(np.stack([_shrunk(clip, number) for number in numbers[first : first + _RUN]]))
        return runs


def _shrunk(clip: Decoder, number: int) -> NDArray[np.float16]:
    frame = clip.read(number)
    light = np.nan_to_num(frame.pixels[..., : frame.header.beauty]).repeat(3 // frame.header.beauty, axis=2)
    scale = min((_MOST_PIXELS / (light.shape[0] * light.shape[1])) ** 0.5, 1)
    return cv2.resize(light, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA).clip(0, 200).astype(np.float16)


def _lively_crop(rng: np.random.Generator, frames: Run, size: int) -> Run:
    """The one of three random crops in which most changes. A small clip is mirrored to fill it."""
    if min(frames.shape[1:3]) < size:
        frames = np.pad(
            frames, [(0, 0), *((0, max(size - side, 0)) for side in frames.shape[1:3]), (0, 0)], "symmetric"
        )
    corners = rng.integers(np.array(frames.shape[1:3]) - size + 1, size=(3, 2))
    crops = [frames[:, top : top + size, left : left + size] for top, left in corners]
    return max(crops, key=lambda crop: float(np.abs(crop[0, ::8, ::8] - crop[-1, ::8, ::8]).mean()))
