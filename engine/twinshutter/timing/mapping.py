"""The map from output frames to source times."""

from dataclasses import dataclass
from fractions import Fraction
from math import floor
from typing import Protocol


class Timing(Protocol):
    @property
    def frames(self) -> range:
        """The output frames, numbered from the source's first."""

    def source_time(self, frame: int) -> Fraction:
        """Outside `frames` the map carries on, to times that the source does not hold."""


@dataclass(frozen=True)
class ConstantSpeed:
    """Plays the source at one speed until it runs out; backwards from its last frame if that is negative."""

    source: range
    speed: Fraction

    @property
    def frames(self) -> range:
        return range(self.source.start, self.source.start + floor((len(self.source) - 1) / abs(self.speed)) + 1)

    def source_time(self, frame: int) -> Fraction:
        origin = self.source[0] if self.speed > 0 else self.source[-1]
        return origin + (frame - self.source.start) * self.speed


@dataclass(frozen=True)
class RateChange:
    """Keeps the duration, to the nearest output frame, by holding the last source frame for the tail."""

    source: range
    source_rate: Fraction
    rate: Fraction

    @property
    def frames(self) -> range:
        count = floor(len(self.source) * self.rate / self.source_rate + Fraction(1, 2))
        return range(self.source.start, self.source.start + max(count, 1))

    def source_time(self, frame: int) -> Fraction:
        time = ConstantSpeed(self.source, self.source_rate / self.rate).source_time(frame)
        return min(time, Fraction(self.source[-1])) if frame in self.frames else time
