"""The small, fixed sample of a take's pixels on which calibration works, so that its cost does not grow with size."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Pixels
from twinshutter.sensor.model import TILE

SIDE = 16  # pixels
CLIPPED = 0.96  # real sensors saturate a little below their stated white level
_PATCHES_ALONG = 18  # each side of a frame

Patches: TypeAlias = NDArray[np.float32]  # (patch, channel, y, x); NaN where the plate is not finite
Cells: TypeAlias = NDArray[np.float32]  # (patch, channel, cell, position in the tile)


def sample_patches(
    images: Sequence[Pixels], height: int = SIDE, width: int = SIDE, along: int = _PATCHES_ALONG
) -> Patches:
    """An even grid of patches from each image. All start on a tile's corner; there are none if no tile fits."""
    patches = [np.empty((0, images[0].shape[2], height, width), np.float32)]
    for index, image in enumerate(images):
        if min(image.shape[:2]) < TILE:
            continue
        stagger = (index + 0.5) / len(images)  # so that a still scene shows each frame's grid something new
        rows = _runs(image.shape[0], height, along, stagger)[:, None, :, None]
        columns = _runs(image.shape[1], width, along, stagger)[None, :, None, :]
        patches.append(image[rows, columns].reshape(-1, height, width, image.shape[2]).transpose(0, 3, 1, 2))
    sample = np.ascontiguousarray(np.concatenate(patches), np.float32)
    sample[np.isinf(sample)] = np.nan
    return sample


def _runs(size: int, length: int, most: int, stagger: float) -> NDArray[np.intp]:
    """The coordinates of evenly spread runs along one side. A side shorter than a run repeats its whole tiles."""
    whole = size // TILE * TILE
    starts = max(whole - length, 0) // TILE + 1
    count = min(most, (starts + 1) // 2)
    first = ((np.arange(count) + stagger) * starts / count).astype(np.intp) * TILE
    return (first[:, None] + np.arange(length)) % whole


def cells_of(patches: Patches) -> Cells:
    """What each position of the tile would read at the same few points of a patch.

    Interpolating every position to common points keeps a gradient from passing for a difference between positions.
    """
    count = SIDE // TILE
    tiles = patches.reshape(-1, count, TILE, count, TILE)
    # A point lies on the corner between four tiles; a position's share grows as it nears that corner.
    share = (np.arange(TILE, dtype=np.float32) + 0.5) / TILE
    rows = tiles[:, :-1] * share[:, None, None] + tiles[:, 1:] * (1 - share[:, None, None])
    points = rows.transpose(0, 1, 3, 2, 4).reshape(-1, count - 1, count, TILE**2)
    across = np.tile(share, TILE)
    cells: Cells = points[:, :, :-1] * across + points[:, :, 1:] * (1 - across)
    return cells.reshape(*patches.shape[:2], (count - 1) ** 2, TILE**2)
