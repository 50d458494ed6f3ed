"""The networks, as the stages see them. Only this package's other modules import torch."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Protocol, TypeAlias

from twinshutter.arrays import Pixels

# Takes the values of a tile, and the column and row of the grid at which that tile starts.
TileStep: TypeAlias = Callable[[Pixels, int, int], None]


class Network(Protocol):
    def __call__(self, grid: tuple[int, int], describe: TileStep, apply: TileStep) -> None:
        """Covers a height and width. `describe` fills a tile's features, which may overhang the bottom and the right;
        `apply` gets the outputs of each site exactly once. Both are called from several threads.
        """


Networks: TypeAlias = Mapping[str, Network]  # by name; a stage whose network is absent keeps its physical result

NO_NETWORKS: Networks = MappingProxyType({})
