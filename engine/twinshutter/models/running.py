"""Runs a network over a fixed grid of tiles, which bounds its memory."""

import itertools
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.models.architecture import Architecture
from twinshutter.models.catalogue import ARCHITECTURES
from twinshutter.models.kernel_model import KernelModel
from twinshutter.models.network import Networks, TileStep
from twinshutter.models.presets import STRENGTH
from twinshutter.models.storage import of_another_network, read_arrays

# Sites, at most. Smaller tiles spend more on their margins, and on a CPU larger ones miss the cache.
CPU_TILE, _GPU_TILE = (272, 256), (1088, 1024)
_SMALLEST_TILE = 64


def load_networks(files: Mapping[str, Path], device: str = "cpu") -> Networks:
    """`device` is cpu, or one of torch's."""
    return {name: _load(name, path, device) for name, path in files.items()}


def _load(name: str, path: Path, device: str) -> "TiledNetwork":
    architecture, strength = ARCHITECTURES[name], np.float32(STRENGTH.get(name, 1))
    weights = {key: array * strength if "tail" in key else array for key, array in read_arrays(path)[0].items()}
    if device != "cpu":
        from twinshutter.models.torch_model import TorchModel, on_device  # torch takes over a second to import

        return TiledNetwork(architecture, on_device(TorchModel(architecture).restore(weights, path), device), _GPU_TILE)
    try:
        return TiledNetwork(architecture, KernelModel(architecture, weights), CPU_TILE)
    except KeyError as error:
        raise of_another_network(path) from error


class TiledNetwork:
    def __init__(self, architecture: Architecture, model: Callable[[Pixels], Pixels], tile: tuple[int, int]) -> None:
        self._architecture, self._model, self._tile = architecture, model, tile

    def __call__(self, grid: tuple[int, int], describe: TileStep, apply: TileStep) -> None:
        spans = (self._spans(range(size), most) for size, most in zip(grid, self._tile, strict=True))
        tiles = list(itertools.product(*spans))
        while tiles:
            rows, columns = tiles.pop()
            try:
                self._run(grid, rows, columns, describe, apply)
            except MemoryError:
                if (longest := max(len(rows), len(columns))) <= _SMALLEST_TILE:
                    raise
                tiles += itertools.product(*(self._spans(span, -(-longest // 2)) for span in (rows, columns)))

    def _spans(self, whole: range, most: int) -> list[range]:
        length = self._rounded_up(-(-len(whole) // -(-len(whole) // most)))
        return [whole[start : start + length] for start in range(0, len(whole), length)]

    def _rounded_up(self, size: int) -> int:
        return size + -size % self._architecture.multiple

    def _run(self, grid: tuple[int, int], rows: range, columns: range, describe: TileStep, apply: TileStep) -> None:
        reach = self._architecture.reach
        top, left = max(rows.start - reach, 0), max(columns.start - reach, 0)
        bottom, right = (
            self._rounded_up(min(span.stop + reach, size)) for span, size in ((rows, grid[0]), (columns, grid[1]))
        )
        features = np.empty((bottom - top, right - left, self._architecture.inputs), np.float32)
        describe(features, left, top)
        values = self._model(features)[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
        apply(values, columns.start, rows.start)
