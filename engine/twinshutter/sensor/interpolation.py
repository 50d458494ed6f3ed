"""Linear filters for a sensor's repeating tile, designed from its description: no layout needs code of its own."""

import functools
import itertools
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Pixels
from twinshutter.backends import launch
from twinshutter.sensor.model import TILE, Layout, Sensor

MARGIN = 6  # pixels around a padded image: the longest tap, and one more for loads that pass a pixel's end
_ROUGHNESS = 3  # photographs' mean square difference grows as about this power of distance, at the pixel scale
_CHROMA = 0.06  # how much colour differences vary, as a share of brightness' variance
_NUGGET = 0.02  # noise, in the same units; it keeps the weights small

Taps: TypeAlias = dict[tuple[int, int], NDArray[np.float64]]  # (dy, dx) -> a weight for each of four lanes
Purpose: TypeAlias = Literal["other exposure", "drift", "demosaic"]


class Padded:
    """An image with MARGIN pixels around it that continue the sensor's pattern."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.whole: Pixels = np.empty((shape[0] + 2 * MARGIN, shape[1] + 2 * MARGIN, shape[2]), np.float32)
        self.inner: Pixels = self.whole[MARGIN:-MARGIN, MARGIN:-MARGIN]

    def fill_margin(self, period: tuple[int, int]) -> None:
        for axis, step in enumerate(period):
            lines = np.moveaxis(self.whole, axis, 0)
            size = len(lines) - 2 * MARGIN
            for line in (*range(-MARGIN, 0), *range(size, size + MARGIN)):
                source = line % step if line < 0 else size - step + (line - size) % step
                lines[MARGIN + line] = lines[MARGIN + min(max(source, 0), size - 1)]


@dataclass(frozen=True)
class TiledFilter:
    """For each pixel of the tile, row by row: where its taps lie, and their weights."""

    places: NDArray[np.int32]  # (TILE * TILE, taps, 2) as (dy, dx)
    weights: Pixels  # (TILE * TILE, taps, 4)

    def apply(
        self, result: Pixels, image: Padded, step: int = 1, ceiling: float = np.inf, bounded: bool = True
    ) -> None:
        _, width, channels = image.whole.shape
        offsets = ((self.places[..., 0] * width + self.places[..., 1]) * channels)[None]
        launch("filter_tiled", result, image.whole, MARGIN, step, offsets, self.weights, ceiling, bounded)


def period(sensor: Sensor) -> tuple[int, int]:
    """After how many rows and columns the sensor's pattern repeats."""
    kinds = sensor.colour_tile() * 2 + sensor.layout.short_mask()
    rows, columns = (next(n for n in (1, 2, TILE) if (np.roll(kinds, n, axis) == kinds).all()) for axis in (0, 1))
    return rows, columns


@functools.cache
def tiled_filter(purpose: Purpose, layout: Layout, cfa: str | None) -> TiledFilter:
    """One of three filters.

    "other exposure" estimates a pixel as the exposure that it lacks would have seen it, in the pixel's own colour.
    "drift" is the short exposure less the long one, low-passed about the centre of a 2x2 block.
    "demosaic" gives red, green and blue from a mosaic of one exposure.
    """
    sensor = Sensor(layout=layout, cfa=cfa)
    design = {"other exposure": _other_exposure_taps, "drift": _drift_taps, "demosaic": _demosaic_taps}[purpose]
    rows, columns = period(sensor)
    distinct = {(y, x): design(sensor, y, x) for y, x in np.ndindex(rows, columns)}
    count = max(2, *(len(taps) + len(taps) % 2 for taps in distinct.values()))  # the kernel takes two at a time
    places, weights = np.zeros((TILE * TILE, count, 2), np.int32), np.zeros((TILE * TILE, count, 4), np.float32)
    for phase, (y, x) in enumerate(np.ndindex(TILE, TILE)):
        taps = distinct[y % rows, x % columns]
        places[phase] = next(iter(taps))
        places[phase, : len(taps)], weights[phase, : len(taps)] = list(taps), list(taps.values())
    return TiledFilter(places, weights)


def _radius(sensor: Sensor) -> int:
    """Within which each colour lies on every side of a pixel; a 4x4 mosaic spreads them farther."""
    return 3 if len(sensor.cfa or "") > 4 else 2


def _other_exposure_taps(sensor: Sensor, y: int, x: int) -> Taps:
    short = sensor.layout.short_mask()
    colours, count = sensor.colour_tile(), 20 if sensor.cfa else 12
    weights = _krige(colours, short != short[y, x], y, x, colours[y, x], count, _radius(sensor) + 1)
    return {place: np.full(4, weight) for place, weight in weights.items()}


def _demosaic_taps(sensor: Sensor, y: int, x: int) -> Taps:
    colours, taps = sensor.colour_tile(), Taps()
    for colour in range(3):
        own = colour == colours[y, x]
        weights = (
            {(0, 0): 1.0} if own else _krige(colours, np.ones_like(colours, bool), y, x, colour, 25, _radius(sensor))
        )
        for place, weight in weights.items():
            taps.setdefault(place, np.zeros(4))[colour] = weight
    return taps


def _drift_taps(sensor: Sensor, y: int, x: int) -> Taps:
    """Three boxes as wide as the pattern give both exposures the same mean of any parabola, so those cancel."""
    short, colours = sensor.layout.short_mask(), sensor.colour_tile()
    windows = []
    for axis, length in enumerate(period(sensor)):
        alternates = (np.roll(short, 1, axis) != short).any()
        window = functools.reduce(np.convolve, [np.ones(max(length, 2))] * (3 if alternates else 1))
        windows.append(dict(enumerate(window, 1 - len(window) // 2)))
    shared = set(colours[short]) & set(colours[~short]) or set(colours.flat)
    taps = Taps()
    for (dy, down), (dx, across) in itertools.product(windows[0].items(), windows[1].items()):
        at = (y + dy) % TILE, (x + dx) % TILE
        if colours[at] in shared:
            taps[dy, dx] = np.full(4, down * across * (1 if short[at] else -1))
    total = sum(np.maximum(weight, 0) for weight in taps.values())
    return {place: weight / total for place, weight in taps.items()}


def _krige(
    colours: NDArray[np.intp], usable: NDArray[np.bool_], y: int, x: int, colour: int, count: int, radius: int
) -> dict[tuple[int, int], float]:
    """The best linear estimate of one colour at (y, x) from about `count` usable pixels, exact on ramps.

    A picture is modelled as a rough brightness, plus a much weaker field of the same kind for each colour.
    """
    places = np.array(list(np.ndindex(2 * radius + 1, 2 * radius + 1))) - radius
    places = places[usable[(y + places[:, 0]) % TILE, (x + places[:, 1]) % TILE]]

    def solve(places: NDArray[np.intp]) -> NDArray[np.float64]:
        seen = np.append(colours[(y + places[:, 0]) % TILE, (x + places[:, 1]) % TILE], colour)
        points = np.vstack([places, [0, 0]])
        distance = np.linalg.norm(points[:, None] - points, axis=2)
        covariance = distance**_ROUGHNESS * np.sign(_ROUGHNESS - 2) * (1 + _CHROMA * np.equal.outer(seen, seen))
        covariance += _NUGGET * np.eye(len(points))
        # Where the colour is never seen, the estimate can only assume grey.
        means = np.equal.outer(seen, np.unique(seen)) if colour in seen[:-1] else np.ones((len(seen), 1))
        trends = np.hstack([means, points])
        system = np.block([[covariance[:-1, :-1], trends[:-1]], [trends[:-1].T, np.zeros((trends.shape[1],) * 2)]])
        solution = np.linalg.lstsq(system, np.append(covariance[:-1, -1], trends[-1]))[0]
        return np.asarray(solution[: len(places)], np.float64)

    strength = np.abs(solve(places))
    places = places[strength > max(np.sort(strength)[::-1][count:].max(initial=0), 5e-3) * (1 + 1e-6)]
    return {(int(dy), int(dx)): float(weight) for (dy, dx), weight in zip(places, solve(places), strict=True)}
