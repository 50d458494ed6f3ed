"""Plates and their truth from a high-frame-rate clip, as in section 6.1 of the dual-exposure paper."""

import os
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.errors import InputError, OutputError, UsageError
from twinshutter.io.decoding import Decoder
from twinshutter.io.opening import Footage, open_source
from twinshutter.render.destination import make_writable
from twinshutter.render.job import Progress
from twinshutter.render.plates import Plates
from twinshutter.scenes.delivery import Delivery
from twinshutter.sensor.interleave import mosaic_under, shared_colours
from twinshutter.sensor.model import Exposure, Layout, Noise, Sensor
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
                f"--speed {self.speed} falls between the clip's frames. Use a multiple of 1/{self.period}."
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


def simulate(
    clip: Footage,
    folder: str | os.PathLike[str],
    simulation: Simulation | None = None,
    *,
    colorspace: str | None = None,
    progress: Callable[[Progress], object] | None = None,
) -> Delivery:
    """Fills a new or empty folder. Plates and truth are numbered from 1, and truth is in the long exposure's scale."""
    simulation = simulation or Simulation()
    source = Plates(Decoder(open_source(clip), colorspace), None)
    used = _frames_used(source, simulation)
    delivery = Delivery(_empty_folder(Path(folder)), simulation.sensor, source.main.colorspace)
    delivery.write_profile()

    brightness = simulation.brightness or (min(simulation.ratio, _PAPER_BRIGHTNESS) if simulation.layout.dual else 1)
    step, rng = int(simulation.speed * simulation.period), np.random.default_rng(simulation.seed)
    total = (len(used) - simulation.long_frames) // step + 1
    recent: deque[Pixels] = deque(maxlen=simulation.long_frames)

    def mean_light(count: int) -> Pixels:
        light = np.zeros_like(recent[0])
        for index in range(-count, 0):
            light += recent[index]
        return light * np.float32(brightness / count)

    # `elapsed` counts clip frames from the end of the first plate's exposures.
    for elapsed, number in enumerate(used, 1 - simulation.long_frames):
        frame = source.read(number)
        recent.append(frame.pixels[..., : frame.beauty])
        if elapsed >= 0 and elapsed % simulation.period == 0:
            short, long = mean_light(simulation.short_frames), mean_light(simulation.long_frames)
            delivery.write_plate(elapsed // simulation.period + 1, expose(short, long, delivery.sensor, rng))
        if elapsed >= 0 and elapsed % step == 0:
            done = elapsed // step + 1
            delivery.write_truth(done, mean_light(simulation.short_frames))
            if progress:
                progress(Progress(done, delivery.sequence("truth").path(done), done, total))
    return delivery


def _frames_used(source: Plates, simulation: Simulation) -> range:
    """The clip up to the end of the last whole plate."""
    intervals = (len(source.frames) - simulation.long_frames) // simulation.period
    if intervals < 1:
        raise InputError(
            f"{source.main.source.name} has {len(source.frames)} frames, but two plates need "
            f"{simulation.period + simulation.long_frames}. Use a longer clip, or a smaller --period."
        )
    used = source.frames[: intervals * simulation.period + simulation.long_frames]
    for number in used:
        source.require(number, "the simulation needs it")
    return used


def _empty_folder(folder: Path) -> Path:
    """Plates left from another run would be read as part of this one, so nothing is written beside other files."""
    make_writable(folder)
    if any(folder.iterdir()):
        raise OutputError(f"{folder} is not empty. Name a new folder.")
    return folder
