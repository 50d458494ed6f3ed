"""The map from output frames to source times."""

from dataclasses import dataclass
from fractions import Fraction
from math import floor
from typing import Protocol, TypeAlias

Time: TypeAlias = int | Fraction

_NEARLY = Fraction(1, 10**6)  # frames


def nearest_frame(time: Fraction) -> Fraction:
    """Halfway goes to the later frame."""
    return Fraction(floor(time + Fraction(1, 2)))


def whole_if_nearly(time: Fraction) -> Fraction:
    """A curve's rounded digits must not make an in-between of a source frame."""
    return whole if abs((whole := nearest_frame(time)) - time) < _NEARLY else time


def held_within(source: range, time: Fraction) -> Fraction:
    return min(max(time, Fraction(source[0])), Fraction(source[-1]))


class Timing(Protocol):
    @property
    def frames(self) -> range:
        """The output frames."""

    def source_time(self, frame: Time) -> Fraction:
        """`frame` may be fractional. Outside `frames` the map carries on, to times that the source may not hold."""


@dataclass(frozen=True)
class ConstantSpeed:
    """Plays the source at one speed until it runs out; backwards from its last frame if that is negative."""

    source: range
    speed: Fraction

    @property
    def frames(self) -> range:
        return range(self.source.start, self.source.start + floor((len(self.source) - 1) / abs(self.speed)) + 1)

    def source_time(self, frame: Time) -> Fraction:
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

    def source_time(self, frame: Time) -> Fraction:
        time = ConstantSpeed(self.source, self.source_rate / self.rate).source_time(frame)
        return min(time, Fraction(self.source[-1])) if frame < self.frames.stop else time


@dataclass(frozen=True)
class Excerpt:
    """A set number of frames from one source time on, at one speed. A speed of 0 is a freeze."""

    frames: range
    origin: Fraction
    speed: Fraction

    def source_time(self, frame: Time) -> Fraction:
        return self.origin + (frame - self.frames.start) * self.speed


@dataclass(frozen=True)
class Renumbered:
    timing: Timing
    start: int

    @property
    def frames(self) -> range:
        return range(self.start, self.start + self.timing.frames.stop - self.timing.frames.start)

    def source_time(self, frame: Time) -> Fraction:
        return self.timing.source_time(frame - self.start + self.timing.frames.start)


@dataclass(frozen=True)
class _Adjusted:
    timing: Timing
    source: range

    @property
    def frames(self) -> range:
        return self.timing.frames


class Reversed(_Adjusted):
    """The same timing, applied to the source played backwards."""

    def source_time(self, frame: Time) -> Fraction:
        return self.source[0] + self.source[-1] - self.timing.source_time(frame)


class Rounded(_Adjusted):
    def source_time(self, frame: Time) -> Fraction:
        return nearest_frame(self.timing.source_time(frame))


class Held(_Adjusted):
    def source_time(self, frame: Time) -> Fraction:
        return held_within(self.source, self.timing.source_time(frame))


class Looped(_Adjusted):
    """The last frame is held until the first comes round, since the two are not neighbours."""

    def source_time(self, frame: Time) -> Fraction:
        elapsed = (self.timing.source_time(frame) - self.source[0]) % len(self.source)
        return min(self.source[0] + elapsed, Fraction(self.source[-1]))


class Bounced(_Adjusted):
    def source_time(self, frame: Time) -> Fraction:
        span = len(self.source) - 1
        elapsed = (self.timing.source_time(frame) - self.source[0]) % (2 * span) if span else Fraction(0)
        return self.source[-1] - abs(elapsed - span)
