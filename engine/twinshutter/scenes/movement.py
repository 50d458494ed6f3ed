"""Where the points of a flat cut-out are on the screen at any time, exactly and in both directions."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Values: TypeAlias = NDArray[np.float64]

# A pose is these numbers: pixels, radians, natural logarithms of scale, a shear, and perspective per pixel.
POSE = ("x", "y", "angle", "zoom", "stretch", "shear", "tilt_x", "tilt_y")


def pose(**entries: float) -> Values:
    """A pose, or a rate of change of one, from the entries of POSE that are not zero."""
    values = np.zeros(len(POSE))
    for name, value in entries.items():
        values[POSE.index(name)] = value
    return values


@dataclass(frozen=True)
class Wave:
    amplitude: Values  # a pose
    frequency: float  # radians a frame
    phase: float = 0.0


@dataclass(frozen=True)
class Track:
    """A pose over time, which is `start` at time 0."""

    start: Values
    velocity: Values | float = 0.0
    acceleration: Values | float = 0.0
    waves: tuple[Wave, ...] = ()

    def matrices(self, times: Values) -> Values:
        """A homography for each time."""
        t = times[:, None]
        poses = self.start + t * self.velocity + t**2 / 2 * self.acceleration
        for wave in self.waves:
            poses = poses + wave.amplitude * (np.sin(wave.frequency * t + wave.phase) - np.sin(wave.phase))
        x, y, angle, zoom, stretch, shear, tilt_x, tilt_y = poses.T
        cos, sin, wide, tall = np.cos(angle), np.sin(angle), np.exp(zoom + stretch), np.exp(zoom - stretch)
        rows = [
            [cos * wide + x * tilt_x, (cos * shear - sin) * tall + x * tilt_y, x],
            [sin * wide + y * tilt_x, (sin * shear + cos) * tall + y * tilt_y, y],
            [tilt_x, tilt_y, np.ones_like(x)],
        ]
        return np.array(rows).transpose(2, 0, 1)


@dataclass(frozen=True)
class Ripple:
    """A travelling wave that slides points along one axis by an amount set by the other, so its inverse is exact."""

    amplitude: float = 0.0  # pixels
    wavelength: float = 1.0  # pixels
    frequency: float = 0.0  # radians a frame
    phase: float = 0.0

    def shift(self, across: Values, times: Values) -> Values | float:
        if not self.amplitude:
            return 0.0
        angle = across * (2 * np.pi / self.wavelength) + (self.frequency * times + self.phase)[:, None]
        return self.amplitude * np.sin(angle.astype(np.float32))  # several times faster, and true to 1e-4 pixels


@dataclass(frozen=True)
class Movement:
    """Maps a cut-out's own coordinates to the screen's. Both are in pixels from the centre, x right and y down.

    Both methods take points of shape (count,) or (times, count), and give them as (times, count).
    """

    tracks: tuple[Track, ...]  # outermost first, such as the camera, a body and its limb
    ripple_x: Ripple = Ripple()
    ripple_y: Ripple = Ripple()

    def to_screen(self, u: Values, v: Values, times: Values) -> tuple[Values, Values]:
        u = u + self.ripple_x.shift(v, times)
        v = v + self.ripple_y.shift(u, times)
        return _project(self._matrices(times), u, v)

    def from_screen(self, x: Values, y: Values, times: Values) -> tuple[Values, Values]:
        u, v = _project(np.linalg.inv(self._matrices(times)).astype(np.float64), x, y)
        v = v - self.ripple_y.shift(u, times)
        return u - self.ripple_x.shift(v, times), v

    def _matrices(self, times: Values) -> Values:
        product = self.tracks[0].matrices(times)
        for track in self.tracks[1:]:
            product = product @ track.matrices(times)
        return product


def _project(matrices: Values, x: Values, y: Values) -> tuple[Values, Values]:
    top, middle, depth = (row[:, :1] * x + row[:, 1:2] * y + row[:, 2:] for row in matrices.transpose(1, 0, 2))
    depth = np.maximum(depth, 0.1)  # keeps points near the horizon, which are far off screen, finite
    return top / depth, middle / depth
