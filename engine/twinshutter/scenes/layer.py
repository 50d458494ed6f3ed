"""One moving cut-out of a scene, and its picture over a stretch of time."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, floor
from typing import TypeAlias, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Pixels
from twinshutter.scenes.movement import Movement, Values

# Texels to a pixel. Sampled bilinearly, a texture this fine is about as sharp as a square pixel allows.
DENSITY = 1.4
_GAP = 0.5  # pixels; the most that a point may jump between subframes
_SMEAR = 2.0  # pixels that one subframe may stand for; more lets what an edge hides bleed into its blur
_SMALL = 96**2  # pixels; a smaller box is cheap to draw in full, and lamps would show the slight softening of a smear
_GRID = 4  # pixels between the points at which a movement is evaluated for drawing
_PROBES = 9  # times at which a stretch is examined for its extent and speed

Box: TypeAlias = tuple[slice, slice]  # rows and columns of the screen


@dataclass(frozen=True)
class Layer:
    texture: Pixels  # premultiplied RGBA at DENSITY, centred on the movement's origin
    movement: Movement
    endless: bool = False  # mirrored beyond its edges, as a backdrop is; otherwise clear there
    solid: bool = True  # False for shadows and glows, which hide nothing and have no flow
    brightening: float = 0.0  # stops a frame
    flying: bool = False  # small and fast, which training weighs more

    def box(self, times: Values, height: int, width: int) -> Box | None:
        """The part of the screen that the layer may touch at these times."""
        if self.endless:
            return slice(0, height), slice(0, width)
        rows, columns = self.texture.shape[:2]
        u, v = np.meshgrid(np.linspace(-0.5, 0.5, 9) * columns / DENSITY, np.linspace(-0.5, 0.5, 9) * rows / DENSITY)
        x, y = self.movement.to_screen(u.ravel(), v.ravel(), times)
        margin = 3 + self.movement.ripple_x.amplitude + self.movement.ripple_y.amplitude
        spans = [
            slice(max(floor(along.min() + size / 2 - margin), 0), min(ceil(along.max() + size / 2 + margin), size))
            for along, size in ((y, height), (x, width))
        ]
        return (spans[0], spans[1]) if all(span.start < span.stop for span in spans) else None

    def texels(self, x: Values, y: Values, times: Values) -> NDArray[np.float32]:
        """(times, count, 2): the texture's column and row under points of the screen."""
        u, v = self.movement.from_screen(x, y, times)
        rows, columns = self.texture.shape[:2]
        return np.stack([u * DENSITY + (columns - 1) / 2, v * DENSITY + (rows - 1) / 2], axis=-1, dtype=np.float32)

    def covers(self, x: Values, y: Values, time: float) -> NDArray[np.bool_]:
        """Whether the layer is more than half opaque at each of a 2D array of screen points."""
        texels = self.texels(x.ravel(), y.ravel(), np.array([time])).reshape(*x.shape, 2)
        alpha = cv2.remap(cv2.extractChannel(self.texture, 3), texels[..., 0], texels[..., 1], cv2.INTER_LINEAR)
        return np.greater(alpha, 0.5)

    def sweep(self, start: float, end: float, height: int, width: int) -> "Sweep | None":
        """None if the layer stays off the screen."""
        times = np.linspace(start, end, _PROBES if end != start else 1)
        box = self.box(times, height, width)
        return box and Sweep(self, times, box, (height, width))


class Sweep:
    """A layer during one exposure.

    The travel that all its points share is blurred into the texture once. Subframes then need only be close enough
    for what is left, which makes a pan four times cheaper than a subframe every half pixel.
    """

    def __init__(self, layer: Layer, times: Values, box: Box, screen: tuple[int, int]) -> None:
        self.box = box
        self._layer, self._start, self._duration = layer, times[0], times[-1] - times[0]
        self._corner = box[1].start - (screen[1] - 1) / 2, box[0].start - (screen[0] - 1) / 2
        self._shape = box[0].stop - box[0].start, box[1].stop - box[1].start
        x, y = np.meshgrid(*(np.linspace(0, size - 1, 9) for size in self._shape[::-1]))
        texels = layer.texels(x.ravel() + self._corner[0], y.ravel() + self._corner[1], times)
        # Each is the travel over the whole exposure, in texels, at the speed of one point and moment.
        travels = np.diff(texels, axis=0).reshape(-1, 2) * (len(times) - 1) if len(times) > 1 else np.zeros((1, 2))
        self._shared = (travels.min(axis=0) + travels.max(axis=0)) / 2
        travel, rest = (float(np.hypot(*t.T).max()) / DENSITY for t in (travels, travels - self._shared))
        self.least_slices = max(ceil(travel / _SMEAR), 1)
        if self._shape[0] * self._shape[1] < _SMALL:
            self._shared, rest = np.zeros(2), travel
        self._least_subframes = max(ceil(rest / _GAP), self.least_slices)

    def slices(self, count: int) -> Iterator[Pixels]:
        """The layer's mean RGBA within its box, over each of `count` equal parts of the exposure."""
        if self._least_subframes >= count:
            distinct, each = count, ceil(self._least_subframes / count)
        else:
            distinct, each = next(n for n in range(self._least_subframes, count + 1) if count % n == 0), 1
        subframes = distinct * each
        times = self._start + self._duration * (np.arange(subframes) + 0.5) / subframes
        grids = self._grids(times)
        texture = _smeared(self._region(grids), self._shared / subframes)
        for first in range(0, subframes, each):
            total = self._draw(texture, grids[first])
            for grid in grids[first + 1 : first + each]:
                total += self._draw(texture, grid)
            if each > 1 or self._layer.brightening:
                gain = 2 ** (self._layer.brightening * times[first : first + each].mean())
                total = cast(Pixels, cv2.transform(total, np.diag([gain, gain, gain, 1]) / each))
            yield from [total] * (count // distinct)

    def _grids(self, times: Values) -> NDArray[np.float32]:
        """Texel positions on a coarse grid that overhangs the box by one step, since resizing clamps at its edges."""
        y, x = ((np.arange(-1, ceil(size / _GRID) + 1) + 0.5) * _GRID - 0.5 for size in self._shape)
        columns, rows = np.meshgrid(x + self._corner[0], y + self._corner[1])
        return self._layer.texels(columns.ravel(), rows.ravel(), times).reshape(len(times), *rows.shape, 2)

    def _region(self, grids: NDArray[np.float32]) -> Pixels:
        """The part of the texture, and of what lies beyond it, that the grids reach. They are moved to match."""
        margin = ceil(_SMEAR * DENSITY)
        low = np.floor([grids[..., axis].min() for axis in (0, 1)]) - margin
        high = np.ceil([grids[..., axis].max() for axis in (0, 1)]) + margin
        if not self._layer.endless:
            limit = np.array(self._layer.texture.shape[1::-1]) + margin
            low, high = np.clip(low, -margin, limit), np.clip(high, -margin, limit)
        grids -= np.tile(low.astype(np.float32), (grids.shape[2], 1))
        size = np.maximum(high - low, 1).astype(int).tolist()
        border = cv2.BORDER_REFLECT if self._layer.endless else cv2.BORDER_CONSTANT
        shift = np.column_stack([np.eye(2), -low])
        return cast(
            Pixels, cv2.warpAffine(self._layer.texture, shift, size, flags=cv2.INTER_NEAREST, borderMode=border)
        )

    def _draw(self, texture: Pixels, grid: NDArray[np.float32]) -> Pixels:
        rows, columns = self._shape
        texels = cv2.resize(grid, None, fx=_GRID, fy=_GRID)[_GRID : _GRID + rows, _GRID : _GRID + columns]
        return cast(Pixels, cv2.remap(texture, texels, None, cv2.INTER_LINEAR))


def _smeared(texture: Pixels, travel: Values) -> Pixels:
    """The mean of the texture as it slides through `travel` texels, centred where it is."""
    length = float(np.hypot(*travel))
    if length < _GAP * DENSITY:
        return texture
    reach = ceil(length / 2)
    # Spreading a point over whole texels adds a variance of about 1/6, which a line shorter by this much takes back.
    path = np.linspace(-0.5, 0.5, 33)[1::2, None] * travel * np.sqrt(max(1 - 2 / length**2, 0.25))
    tents = np.maximum(1 - np.abs(path[..., None] - np.arange(-reach, reach + 1)), 0)
    kernel = tents[:, 1].T @ tents[:, 0] / len(path)
    return cast(Pixels, cv2.filter2D(texture, -1, kernel.astype(np.float32)))
