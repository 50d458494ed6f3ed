"""A sensor, described as data."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Pixels

TILE = 4  # pixels; every interleave and colour filter repeats within a square of this side

Pattern: TypeAlias = Literal["none", "separate", "columns", "rows", "quad"]

# How far one step along (x, y) advances through an interleave. Quad is a chequerboard.
_ALTERNATES_ALONG: dict[Pattern, tuple[int, int]] = {"columns": (1, 0), "rows": (0, 1), "quad": (1, 1)}


@dataclass(frozen=True)
class Layout:
    """Which pixels of a plate hold the short exposure."""

    pattern: Pattern = "none"
    width: int = 1  # lines of one exposure side by side: 1 or 2
    phase: tuple[int, int] = (0, 0)  # (x, y) at which a short run starts, from the plate's top left pixel

    @property
    def dual(self) -> bool:
        return self.pattern != "none"

    @property
    def interleaved(self) -> bool:
        return self.pattern in _ALTERNATES_ALONG

    def short_mask(self, height: int = TILE, width: int = TILE) -> NDArray[np.bool_]:
        along_x, along_y = _ALTERNATES_ALONG.get(self.pattern, (0, 0))
        column_runs = along_x * ((np.arange(width) - self.phase[0]) // self.width) % 2
        row_runs = along_y * ((np.arange(height) - self.phase[1]) // self.width) % 2
        return np.equal.outer(row_runs, column_runs)


@dataclass(frozen=True)
class Exposure:
    """When light was collected, in frames relative to the frame's own time, and how it was amplified."""

    start: float = 0.0
    end: float = 0.0
    gain: float = 1.0  # plate value per unit of scene light, relative to the long exposure

    @property
    def duration(self) -> float:
        return self.end - self.start

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


@dataclass(frozen=True)
class Noise:
    """A plate value v has the variance `shot * v + read**2`."""

    shot: float = 0.0
    read: float = 0.0


@dataclass(frozen=True)
class Sensor:
    """All that the pipeline knows about how a take was recorded. The default is an ordinary plate."""

    layout: Layout = Layout()
    short: Exposure = Exposure()
    long: Exposure = Exposure()
    cfa: str | None = None  # a mosaic's colours row by row from the top left: 4 letters (2x2) or 16 (4x4)
    black_offset: float = 0.0  # what an unlit pixel of the plate still reads
    short_noise: Noise = Noise()
    long_noise: Noise = Noise()
    row_readout: float = 0.0  # frames from one row's exposure to the next row's; 0 is a global shutter

    @property
    def ratio(self) -> float:
        return self.long.gain / self.short.gain

    @property
    def records_motion(self) -> bool:
        """Whether the long exposure saw the scene at other times than the short one."""
        return self.layout.dual and self.long.middle != self.short.middle

    @property
    def blur_time(self) -> float:
        """Straight blur fits a curved path best along the chord to this time, which lies past the exposure's middle."""
        spread = (self.long.duration**2 - self.short.duration**2) / 12
        return self.long.middle + spread / self.long.middle

    def colour_tile(self) -> NDArray[np.intp]:
        """The channel (0 red, 1 green, 2 blue) that each pixel of a mosaic's tile measures; 0 without a mosaic."""
        letters = self.cfa or "R"
        side = round(len(letters) ** 0.5)
        cell = np.array(["RGB".index(letter) for letter in letters]).reshape(side, side)
        return np.tile(cell, (TILE // side, TILE // side))


def exposures_by_time(ratio: float, shutter: float) -> tuple[Exposure, Exposure]:
    """A short and a long exposure that end together; `shutter` is the long one's angle in degrees."""
    long = shutter / 360
    end = long / ratio / 2
    return Exposure(-end, end, 1 / ratio), Exposure(end - long, end)


def exposures_by_gain(ratio: float, shutter: float) -> tuple[Exposure, Exposure]:
    """Dual ISO: both exposures collect the same light, and `short` is the less amplified one."""
    end = shutter / 360 / 2
    return Exposure(-end, end, 1 / ratio), Exposure(-end, end)


@dataclass(frozen=True)
class Plate:
    """One source frame's linear values. For sensor data, the stated black level is 0 and the white level is 1."""

    pixels: Pixels  # the beauty first: one channel (mono or a mosaic) or three; then any others
    beauty: int = 3  # how many channels that is
    long: Pixels | None = None  # the long exposure's beauty, where the layout is "separate"
