"""A stack of moving cut-outs, whose picture, flow and occlusion are known at every time."""

from dataclasses import dataclass
from math import ceil

import cv2
import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Flow, Pixels, Plane
from twinshutter.scenes.layer import Layer
from twinshutter.scenes.movement import Values

_ALPHA_TO_CLEARNESS = np.tile([0, 0, 0, -1, 1], (4, 1)).astype(np.float32)  # 1 - alpha, in all four channels


@dataclass(frozen=True)
class Scene:
    """Times are in frames. A pixel on a soft edge belongs to the nearest layer that covers more than half of it."""

    layers: tuple[Layer, ...]  # an endless backdrop, then the rest from far to near
    height: int
    width: int

    def image(self, time: float) -> Pixels:
        """Linear RGB light at an instant."""
        return self.exposed(time, time)

    def exposed(self, start: float, end: float, behind: Pixels | None = None) -> Pixels:
        """The mean light between two times, with continuous blur. `behind` stands in for a missing backdrop."""
        sweeps = [sweep for layer in self.layers if (sweep := layer.sweep(start, end, self.height, self.width))]
        # Layers are blurred apart and composited once for each slice of the exposure, in which none moves far.
        count = max((sweep.least_slices for sweep in sweeps), default=1)
        count = count if count < 4 else 4 * ceil(count / 4)  # has divisors, so slow layers can repeat a picture
        total = np.zeros((self.height, self.width, 4), np.float32)
        canvas = np.empty_like(total)
        backdrops = (
            sweeps.pop(0).slices(count) if behind is None else [cv2.cvtColor(behind, cv2.COLOR_RGB2RGBA)] * count
        )
        for backdrop, *cutouts in zip(backdrops, *(sweep.slices(count) for sweep in sweeps), strict=True):
            canvas[:] = backdrop
            for sweep, cutout in zip(sweeps, cutouts, strict=True):
                covered = canvas[sweep.box]
                covered *= cv2.transform(cutout, _ALPHA_TO_CLEARNESS)
                covered += cutout
            total += canvas
        return np.divide(cv2.cvtColor(total, cv2.COLOR_RGBA2RGB), count, dtype=np.float32)

    def near_flying(self, time: float) -> Plane:
        """1 in a box around each flying thing, otherwise 0."""
        near = np.zeros((self.height, self.width), np.float32)
        for layer in self.layers:
            if layer.flying and (box := layer.box(np.array([time]), self.height, self.width)):
                near[box] = 1
        return near

    def flow(self, time: float, to_time: float) -> Flow:
        """How far the point that each pixel shows at `time` has moved at `to_time`."""
        x, y = self._pixel_centres()
        to_x, to_y = self._follow(self._owners(time), time, to_time)
        return np.stack([to_x - x, to_y - y], dtype=np.float32)

    def visible(self, time: float, to_time: float) -> Plane:
        """1 where the point that a pixel shows at `time` is in the frame and uncovered at `to_time`, otherwise 0."""
        owners = self._owners(time)
        x, y = self._follow(owners, time, to_time)
        seen = (np.abs(x) <= self.width / 2) & (np.abs(y) <= self.height / 2)
        for index, layer in enumerate(self.layers[1:], 1):
            if layer.solid and (box := layer.box(np.array([to_time]), self.height, self.width)):
                rows, columns = y + self.height / 2, x + self.width / 2
                near = (box[0].start <= rows) & (rows <= box[0].stop) & (box[1].start <= columns)
                at_risk = near & (columns <= box[1].stop) & (owners < index)
                left, top, width, height = cv2.boundingRect(at_risk.view(np.uint8))
                if width:
                    part = slice(top, top + height), slice(left, left + width)
                    seen[part] &= ~(at_risk[part] & layer.covers(x[part], y[part], to_time))
        return seen.astype(np.float32)

    def _pixel_centres(self) -> tuple[Values, Values]:
        x, y = np.meshgrid(*(np.arange(size, dtype=np.float64) - (size - 1) / 2 for size in (self.width, self.height)))
        return x, y

    def _owners(self, time: float) -> NDArray[np.intp]:
        """The index of the layer that each pixel shows."""
        x, y = self._pixel_centres()
        owners = np.zeros((self.height, self.width), np.intp)
        for index, layer in enumerate(self.layers[1:], 1):
            if layer.solid and (box := layer.box(np.array([time]), self.height, self.width)):
                owners[box][layer.covers(x[box], y[box], time)] = index
        return owners

    def _follow(self, owners: NDArray[np.intp], time: float, to_time: float) -> tuple[Values, Values]:
        x, y = self._pixel_centres()
        for index in np.flatnonzero(np.bincount(owners.ravel())):
            own, movement = owners == index, self.layers[index].movement
            u, v = movement.from_screen(x[own], y[own], np.array([time]))
            (x[own],), (y[own],) = movement.to_screen(u, v, np.array([to_time]))
        return x, y
