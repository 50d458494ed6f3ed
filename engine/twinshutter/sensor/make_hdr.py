"""MakeHDR, from the dual-exposure paper: a network that corrects the fused exposures."""

import functools
import itertools

import cv2
import numpy as np

from twinshutter.arrays import Pixels, half_size
from twinshutter.backends import compute, fetched, kept, launch, scratch
from twinshutter.models.network import Network
from twinshutter.sensor.fusion import TOE, Fused, encoded_clip
from twinshutter.sensor.model import TILE, Layout, Sensor


def network_name(sensor: Sensor) -> str:
    return "make_hdr_mosaic" if sensor.cfa else "make_hdr"


class Correction:
    """One frame on the network's grid: 2x2 blocks of a view in which equivalent sensors look the same."""

    def __init__(self, fused: Fused, sensor: Sensor) -> None:
        self._fused = fused
        pose, self._kinds = _standard_pose(sensor.layout, sensor.cfa)
        self._pose = np.array([[pose]], np.int32)
        x, y, transposed, _ = pose
        height, width = half_size((fused.sharp.shape[0] - y, fused.sharp.shape[1] - x))
        self.grid = (width, height) if transposed else (height, width)
        self._moments = compute("block_moments", (*half_size(fused.sharp.shape), 4), fused.sharp)
        cv2.GaussianBlur(self._moments, (7, 7), 2, dst=self._moments)
        guessed = bool(sensor.cfa) or sensor.layout.interleaved
        noise = sensor.short_noise.shot * sensor.ratio, sensor.short_noise.read * sensor.ratio
        self._gauges = compute("gauge_blocks", (3, *self._moments.shape[:2]), self._moments, guessed, TOE, *noise)
        self._clip = encoded_clip(sensor)

    def by(self, network: Network) -> tuple[Pixels, Pixels]:
        """The sharp frame and the long exposure, in linear light. The first stays on the device."""
        for array in self._fused.sharp, self._fused.long, self._fused.stillness, self._moments, self._gauges:
            kept(array)
        sharp, long = (scratch(self._fused.sharp.shape) for _ in range(2))
        network(self.grid, self.describe, functools.partial(self.apply, sharp, long))
        return sharp, fetched(long)

    def describe(self, features: Pixels, left: int, top: int) -> None:
        fused = self._fused
        images = fused.sharp, fused.long, self._moments, self._gauges, fused.stillness, self._kinds
        launch("describe_exposures", features, left, top, self._pose, *images, self._clip)

    def apply(self, sharp: Pixels, long: Pixels, corrections: Pixels, left: int, top: int) -> None:
        images = sharp, long, self._fused.sharp, self._fused.long, self._gauges
        launch("correct_exposures", corrections, left, top, self._pose, *images, self._clip, TOE)

    def units(self) -> Pixels:
        """What a correction of 1 adds, at each site."""
        height, width = self._fused.sharp.shape[:2]
        full_size = self._gauges[2].repeat(2, 0).repeat(2, 1)[:height, :width, None].repeat(3, 2)
        return self.in_view(full_size)[..., :1]

    def in_view(self, image: Pixels) -> Pixels:
        """A full-size RGB image as 12 channels on the grid, in the order of the corrections."""
        x, y, transposed, swapped = self._pose[0, 0]
        view = np.pad(image, ((-y, 1), (-x, 1), (0, 0)), "edge")[..., :: -1 if swapped else 1]
        height, width = self.grid
        view = (view.transpose(1, 0, 2) if transposed else view)[: 2 * height, : 2 * width]
        return view.reshape(height, 2, width, 2, 3).transpose(0, 2, 1, 3, 4).reshape(height, width, 12)


@functools.cache
def _standard_pose(layout: Layout, cfa: str | None) -> tuple[tuple[int, int, bool, bool], Pixels]:
    """A pose as csrc/kernels/make_hdr.h takes it, and a code for each kind of pixel in the 2x2 blocks of its tile."""
    sensor = Sensor(layout, cfa=cfa)

    def kinds(pose: tuple[int, int, bool, bool]) -> Pixels:
        x, y, transposed, swapped = pose
        tint = (sensor.colour_tile() - 1) * (-1 if swapped else 1) if cfa else 0
        tile = np.roll(np.where(layout.short_mask(), 1, -1) * (1 + tint / 2), (-y, -x), (0, 1))
        blocks = (tile.T if transposed else tile).reshape(2, 2, 2, 2).transpose(0, 2, 1, 3)
        return np.ascontiguousarray(blocks.reshape(2, 2, 4), np.float32)

    starts = range(0, -TILE, -1)
    poses = itertools.product(starts, starts, (False, True), (False, True))
    pose = max(poses, key=lambda pose: kinds(pose).ravel().tolist())
    return pose, kinds(pose)
