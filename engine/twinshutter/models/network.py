"""The networks as the stages see them, without torch."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Protocol, TypeAlias

import numpy as np

from twinshutter.arrays import Pixels, Planes

# Takes the values of a tile, and the column and row of the grid at which that tile starts.
TileStep: TypeAlias = Callable[[Pixels, int, int], None]


class Network(Protocol):
    def __call__(self, grid: tuple[int, int], describe: TileStep, apply: TileStep) -> None:
        """Covers a height and width. `describe` fills a tile's features, which may overhang the bottom and the right;
        `apply` gets the outputs of each site exactly once.
        """


Networks: TypeAlias = Mapping[str, Network]  # by name; a stage whose network is absent keeps its physical result

NO_NETWORKS: Networks = MappingProxyType({})


def run_on_planes(network: Network, features: Planes, outputs: int) -> Planes:
    """For grids small enough that their features are held whole."""
    height, width = features.shape[1:]
    result = np.empty((outputs, height, width), np.float32)

    def describe(tile: Pixels, left: int, top: int) -> None:
        part = features[:, top : top + tile.shape[0], left : left + tile.shape[1]].transpose(1, 2, 0)
        rows, columns = part.shape[:2]
        tile[:rows, :columns] = part
        tile[:rows, columns:] = part[:, -1:]
        tile[rows:] = tile[rows - 1]

    def apply(tile: Pixels, left: int, top: int) -> None:
        result[:, top : top + tile.shape[0], left : left + tile.shape[1]] = tile.transpose(2, 0, 1)

    network((height, width), describe, apply)
    return result
