"""Plates and their truth from a high-frame-rate clip, as in section 6.1 of the dual-exposure paper."""

import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.errors import InputError, UsageError
from twinshutter.io.decoding import Decoder
from twinshutter.io.opening import Footage, open_source
from twinshutter.render.job import Progress
from twinshutter.render.plates import Plates
from twinshutter.scenes.delivery import Delivery, empty_folder
from twinshutter.sensor.interleave import mosaic_under, shared_colours
from twinshutter.sensor.model import Exposure, Layout, Noise, Plate, Sensor
from twinshutter.sensor.simulation import expose

_FULL_WELL, _READ_NOISE = 13_500, 13  # electrons, of the CMV12000 in the paper's camera
_PAPER_BRIGHTNESS = 4.0  # its long exposure is the sum of four frames


def sensor_noise(strength: float = 1.0) -> Noise:
    """The paper's camera, with `strength` times its standard deviation."""
    return Noise(strength**2 / _FULL_WELL, strength * _READ_NOISE / _FULL_WELL)


@dataclass(frozen=True, kw_only=True)
class Simulation:
    """How a clip is shot again. The defaults are the paper's."""

    layout: Layout = Layout("columns")  # noqa: RUF009 (frozen)
    ratio: float = 4.0
    by_gain: bool = False
    cfa: str | None = None
    period: int = 12  # clip frames from one plate to the next
    long_frames: int = 4  # clip frames in the long exposure
    speed: Fraction = Fraction(1, 4)  # of the retime that the truth is numbered for
    brightness: float | None = None  # what 1.0 in the clip reads in the long exposure; None is the ratio, up to 4
    noise: float = 1.0  # see `sensor_noise`
    seed: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.long_frames <= self.period:
            raise UsageError(f"--long-frames {self.long_frames} must be from 1 to the --period, {self.period}.")
        step = self.speed * self.period
        if step < 1 or step.denominator != 1:
            raise UsageError(
                f"--speed {self.speed} misses the clip's frames. Use a positive multiple of 1/{self.period}."
            )
        if not self.ratio > 1:
            raise UsageError(f"--ratio {self.ratio:g} must be above 1.")
        if not shared_colours(self.sensor).size:
            raise UsageError(f"No colour of the {self.cfa} mosaic would be in both exposures. Check --layout.")

    @property
    def short_frames(self) -> int:
        """A clip cannot show less than one frame, so a high ratio's short exposure is dimmer but no shorter."""
        by_time = self.layout.dual and not self.by_gain
        return max(round(self.long_frames / self.ratio), 1) if by_time else self.long_frames

    @property
    def sensor(self) -> Sensor:
        end = self.short_frames / self.period / 2
        short = Exposure(-end, end, 1 / self.ratio if self.layout.dual else 1)
        long = Exposure(end - self.long_frames / self.period, end)
        short_noise = long_noise = sensor_noise(self.noise)
        if self.by_gain and self.layout.dual:  # the same photons, amplified less
            short_noise = Noise(long_noise.shot / self.ratio, long_noise.read)
        cfa = self.cfa and mosaic_under(self.layout, self.cfa)
        return Sensor(self.layout, short, long, cfa, short_noise=short_noise, long_noise=long_noise)

    @property
    def white(self) -> float:
        """What 1.0 in the clip reads in the long exposure."""
        return self.brightness or (min(self.ratio, _PAPER_BRIGHTNESS) if self.layout.dual else 1)

    def frames_for(self, plates: int) -> int:
        """How many clip frames make that many plates."""
        return (plates - 1) * self.period + self.long_frames


@dataclass(frozen=True)
class Moment:
    """One output frame of the retime."""

    time: Fraction  # source time; the first plate is at 1
    truth: Pixels  # in the long exposure's scale


def shoot(clip: Iterable[Pixels], simulation: Simulation) -> Iterator[Plate | Moment]:
    """The plates and the truth in order of time. Only one long exposure's worth of the clip is held."""
    sensor, rng = simulation.sensor, np.random.default_rng(simulation.seed)
    recent: deque[Pixels] = deque(maxlen=simulation.long_frames)

    def mean_light(count: int) -> Pixels:
        light = np.zeros_like(recent[0])
        for index in range(-count, 0):
            light += recent[index]
        return light * np.float32(simulation.white / count)

    # `elapsed` counts clip frames from the end of the first plate's exposures.
    for elapsed, frame in enumerate(clip, 1 - simulation.long_frames):
        recent.append(frame)
        time = Fraction(elapsed, simulation.period)
        if time >= 0 and time % 1 == 0:
            yield expose(mean_light(simulation.short_frames), mean_light(simulation.long_frames), sensor, rng)
        if time >= 0 and time % simulation.speed == 0:
            yield Moment(time + 1, mean_light(simulation.short_frames))


class Clip:
    """High-frame-rate footage, read as linear light."""

    def __init__(self, footage: Footage, colorspace: str | None = None) -> None:
        self._plates = Plates(Decoder(open_source(footage), colorspace), None)
        self.name, self.frames = self._plates.main.source.name, self._plates.frames
        self.colorspace = self._plates.main.colorspace

    def read(self, number: int) -> Pixels:
        frame = self._plates.read(number)
        return frame.pixels[..., : frame.beauty]

    def require_length(self, simulation: Simulation, plates: int) -> None:
        if len(self.frames) < simulation.frames_for(plates):
            raise InputError(
                f"{self.name} has {len(self.frames)} frames, but {plates} plates need "
                f"{simulation.frames_for(plates)}. Use a longer clip, or a smaller --period."
            )

    def require(self, frames: range) -> None:
        for number in frames:
            self._plates.require(number, "the simulation needs it")


def simulate(
    footage: Footage,
    folder: str | os.PathLike[str],
    simulation: Simulation | None = None,
    *,
    colorspace: str | None = None,
    progress: Callable[[Progress], object] | None = None,
) -> Delivery:
    """Fills a new or empty folder. Plates and truth are numbered from 1, and truth is in the long exposure's scale."""
    simulation, clip = simulation or Simulation(), Clip(footage, colorspace)
    clip.require_length(simulation, plates=2)
    intervals = (len(clip.frames) - simulation.long_frames) // simulation.period
    used = clip.frames[: simulation.frames_for(intervals + 1)]
    clip.require(used)
    delivery = Delivery(empty_folder(Path(folder)), simulation.sensor, clip.colorspace)
    delivery.write_profile()

    plate_numbers, truth_numbers, total = itertools.count(1), itertools.count(1), intervals // simulation.speed + 1
    for shot in shoot(map(clip.read, used), simulation):
        if isinstance(shot, Plate):
            delivery.write_plate(next(plate_numbers), shot)
            continue
        done = next(truth_numbers)
        delivery.write_truth(done, shot.truth)
        if progress:
            progress(Progress(done, delivery.sequence("truth").path(done), done, total))
    return delivery
