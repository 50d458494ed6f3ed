"""Runs a network over a fixed grid of tiles, so that a result does not depend on the number of threads."""

import itertools
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch

from twinshutter.backends.cpu import BASELINE_ONLY
from twinshutter.errors import InputError, OutputError, UsageError
from twinshutter.models.layers import Architecture
from twinshutter.models.network import Networks, TileStep
from twinshutter.models.presets import NAMES, PRESETS, STRENGTH
from twinshutter.models.storage import has_weights, load_network, weights_path

_TILE = 272, 256  # sites, at most; smaller tiles spend more on their margins, and larger ones miss the cache


def load_networks(names: Iterable[str], folder: Path | None = None, device: str = "cpu", threads: int = 1) -> Networks:
    """Those that `folder` lacks are the shipped ones. Any that it holds and no preset runs are added."""
    if folder and not has_weights(folder):
        raise InputError(
            f"{folder} is not a folder of weights. Pass --weights the folder that twinshutter train wrote."
        )
    device, pool = usable_device(device), tile_pool(threads)
    added = (name for name in NAMES if name not in PRESETS["best"] and folder and weights_path(folder, name).exists())
    networks = {name: load_network(name, folder) for name in (*names, *added)}
    for name in networks.keys() & STRENGTH:
        networks[name].scale_outputs(STRENGTH[name])
    return {name: TorchNetwork(network, device, pool) for name, network in networks.items()}


def usable_device(name: str) -> str:
    if name in ("cuda", "mps") and not getattr(torch, name).is_available():
        raise UsageError(
            f"torch {torch.__version__} finds no {name} device. Install a build for it, or pass --device cpu."
        )
    return "cpu" if name == "auto" else name


def has_bfloat16(device: str) -> bool:
    """In hardware, where it doubles the speed. No pixel or position passes through a network, so it is fine enough."""
    if device == "cpu":
        return not BASELINE_ONLY and torch.cpu._is_avx512_bf16_supported()
    return device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def tile_pool(threads: int) -> ThreadPoolExecutor:
    """torch's own threading changes the last bits, so each tile gets one thread."""
    return ThreadPoolExecutor(threads, "twinshutter-tile", torch.set_num_threads, (1,))


class TorchNetwork:
    def __init__(self, architecture: Architecture, device: str, pool: ThreadPoolExecutor) -> None:
        self._type = torch.bfloat16 if has_bfloat16(device) else torch.float32
        self._architecture = architecture.to(device, self._type).eval()
        self._device, self._pool = device, pool

    def __call__(self, grid: tuple[int, int], describe: TileStep, apply: TileStep) -> None:
        spans = itertools.product(self._spans(grid[0], _TILE[0]), self._spans(grid[1], _TILE[1]))
        tiles = [self._pool.submit(self._run, grid, rows, columns, describe, apply) for rows, columns in spans]
        for tile in tiles:
            try:
                tile.result()
            except torch.OutOfMemoryError as error:
                raise OutputError(f"The {self._device} device is out of memory. Pass fewer --threads.") from error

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
            outputs = self._architecture(
                torch.from_numpy(features)[None].permute(0, 3, 1, 2).to(self._device, self._type)
            )
            values = outputs[0].permute(1, 2, 0).float().contiguous().cpu().numpy()
        apply(
            values[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left],
            columns.start,
            rows.start,
        )
