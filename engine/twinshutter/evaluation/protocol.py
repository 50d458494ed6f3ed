"""Cuts a clip into samples, each a few plates and the truth between two: section 6.1 of the dual-exposure paper."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.errors import InputError, UsageError
from twinshutter.evaluation.nonuniformity import TRACKED_FRAMES, nonuniformity
from twinshutter.evaluation.tracking import Tracker, shrunk
from twinshutter.scenes.from_clip import Clip, Simulation, shoot
from twinshutter.sensor.model import Plate

_MOST_SATURATED = 0.2  # of a sample's first frame; the paper leaves out more, since the truth is unknown there
_WHITE = (0.995, 1.0001)  # holds only the top code of 8 bits. Float clips pass through it and are not saturated.


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """The defaults are the paper's: 16 frames give two plates, and the 7th and the 10th are the truth."""

    simulation: Simulation = field(default_factory=Simulation)
    plates: int = 2  # in a sample; only the middle interval is scored
    samples: int = 8  # from a clip, at most
    shrink: int = 1
    all_times: bool = False  # also score times within the next plate's long exposure

    def __post_init__(self) -> None:
        if self.plates < 2 or min(self.samples, self.shrink) < 1:
            raise UsageError("--plates must be at least 2, and --samples and --shrink at least 1.")
        if not self.times:
            raise UsageError(
                f"At --speed {self.simulation.speed} no frame falls between the exposures of two plates. "
                "Use a lower speed, or pass --all-times."
            )

    @property
    def interval(self) -> int:
        """The plate after which frames are scored."""
        return self.plates // 2

    @property
    def times(self) -> list[Fraction]:
        """The source times that are scored."""
        period, speed = self.simulation.period, self.simulation.speed
        gap = period - (1 if self.all_times else self.simulation.long_frames)
        between = (self.interval + Fraction(frame, period) for frame in range(1, gap + 1))
        return [time for time in between if (time - 1) % speed == 0]

    def clip_frame(self, window: range, time: Fraction | int) -> int:
        """The frame of a sample at which the short exposure of a source time ends."""
        return window[self.simulation.long_frames - 1 + int((time - 1) * self.simulation.period)]

    def windows(self, clip: Clip) -> list[range]:
        """The clip frames of each sample. They do not overlap, and are spread evenly over the clip."""
        clip.require_length(self.simulation, self.plates)
        length = self.simulation.frames_for(self.plates)
        count = min(self.samples, len(clip.frames) // length)
        starts = (index * len(clip.frames) // count for index in range(count))
        windows = [clip.frames[start : start + length] for start in starts]
        for window in windows:
            clip.require(window)
        return windows


@dataclass(frozen=True)
class Sample:
    window: range  # clip frames
    plates: list[Plate]  # numbered from 1
    truth: dict[Fraction, Pixels]  # by source time, in the long exposure's scale
    nonuniformity: float | None  # of the scored interval; None if too little can be followed through it


def take_sample(clip: Clip, window: range, protocol: Protocol) -> Sample | None:
    """None if too much of the clip is saturated there."""
    simulation, tracker = protocol.simulation, Tracker()
    first = clip.read(window[0])
    if ((first > _WHITE[0]) & (first < _WHITE[1])).any(axis=2).mean() > _MOST_SATURATED:
        return None
    start = protocol.clip_frame(window, protocol.interval)
    tracked = sorted({start + round(step) for step in np.linspace(0, simulation.period, TRACKED_FRAMES)})

    def frames() -> Iterator[Pixels]:
        for number in window:
            light = shrunk(first if number == window[0] else clip.read(number), protocol.shrink)
            if not np.isfinite(light).all():
                raise InputError(f"{clip.name} has NaN or infinite pixels in frame {number}. Repair it to score by it.")
            if number in tracked:
                tracker.add(light)
            yield light

    plates, truth = [], {}
    for shot in shoot(frames(), simulation):
        if isinstance(shot, Plate):
            plates.append(shot)
        elif shot.time in protocol.times:
            truth[shot.time] = shot.truth
    tracks = tracker.tracks()
    return Sample(window, plates, truth, None if tracks is None else nonuniformity(tracks, np.subtract(tracked, start)))
