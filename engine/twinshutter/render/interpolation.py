"""Ways to a time between frames that do not follow motion."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor
from typing import Protocol

import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.timing.mapping import nearest_frame


class Interpolator(Protocol):
    """A take at any source time, as `Pipeline` gives it."""

    def pixels_at(self, time: Fraction) -> Pixels: ...

    def prepare(self, time: Fraction) -> None: ...

    def frames_needed(self, time: Fraction) -> Sequence[int]: ...


@dataclass(frozen=True)
class Nearest:
    whole_frames: Interpolator

    def pixels_at(self, time: Fraction) -> Pixels:
        return self.whole_frames.pixels_at(nearest_frame(time))

    def prepare(self, time: Fraction) -> None:
        self.whole_frames.prepare(nearest_frame(time))

    def frames_needed(self, time: Fraction) -> Sequence[int]:
        return self.whole_frames.frames_needed(nearest_frame(time))


@dataclass(frozen=True)
class Dissolve:
    whole_frames: Interpolator
    unmixed: Sequence[int]  # channels that come from the nearer frame alone

    def pixels_at(self, time: Fraction) -> Pixels:
        frames = [self.whole_frames.pixels_at(end) for end in _ends(time)]
        if len(frames) == 1:
            return frames[0]
        start, end = frames
        share = np.float32(time % 1)
        with np.errstate(invalid="ignore", over="ignore"):
            mixed: Pixels = (1 - share) * start + share * end
        if (broken := ~np.isfinite(mixed)).any():
            sound = np.where(np.isfinite(start[broken]), start[broken], end[broken])
            mixed[broken] = np.nan_to_num(sound, posinf=0, neginf=0)
        unmixed = list(self.unmixed)
        mixed[..., unmixed] = frames[int(nearest_frame(time % 1))][..., unmixed]
        return mixed

    def prepare(self, time: Fraction) -> None:
        for end in _ends(time):
            self.whole_frames.prepare(end)

    def frames_needed(self, time: Fraction) -> Sequence[int]:
        return sorted({number for end in _ends(time) for number in self.whole_frames.frames_needed(end)})


def _ends(time: Fraction) -> list[Fraction]:
    return [Fraction(number) for number in range(floor(time), ceil(time) + 1)]
