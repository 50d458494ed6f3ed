"""Runs a network over a fixed grid of tiles, so that a result does not depend on the number of threads."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

from twinshutter.models import TileStep
from twinshutter.models.layers import Architecture

_TILE = 272, 256  # sites, at most; smaller tiles spend more on their margins, and larger ones miss the cache


class TorchNetwork:
    def __init__(self, architecture: Architecture, device: str, threads: int) -> None:
        self._architecture = architecture.to(device).eval()
        self._device = device
        # torch's own threading changes the last bits, so each tile gets one thread.
        self._pool = ThreadPoolExecutor(threads, "twinshutter-tile", torch.set_num_threads, (1,))

    def __call__(self, grid: tuple[int, int], describe: TileStep, apply: TileStep) -> None:
        spans = itertools.product(self._spans(grid[0], _TILE[0]), self._spans(grid[1], _TILE[1]))
        tiles = [self._pool.submit(self._run, grid, rows, columns, describe, apply) for rows, columns in spans]
        for tile in tiles:
            tile.result()

    def _spans(self, size: int, most: int) -> list[range]:
        length = self._rounded_up(-(-size // -(-size // most)))
        return [range(start, min(start + length, size)) for start in range(0, size, length)]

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
        with torch.inference_mode():
            outputs = self._architecture(torch.from_numpy(features)[None].permute(0, 3, 1, 2).to(self._device))
            values = outputs[0].permute(1, 2, 0).contiguous().cpu().numpy()
        apply(
            values[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left],
            columns.start,
            rows.start,
        )
