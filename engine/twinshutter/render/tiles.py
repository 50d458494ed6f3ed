"""Renders frames that are too large for memory, one overlapping tile at a time."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.errors import OutputError
from twinshutter.frame import Window
from twinshutter.render.exposure import Exposure
from twinshutter.render.memory import Tile

_FADE = 32  # pixels before its core, over which a tile takes over from those to its left and above


def painted_in_tiles(
    tiles: Sequence[Tile], exposures: Sequence[Exposure], paint: Callable[[Exposure], Pixels], scratch: Path | None
) -> Iterator[Pixels]:
    """Each tile serves all the exposures before the next is analysed. Its results wait in nameless files."""
    whole = exposures[0].timeline
    shown = [_with_fade(tile) for tile in tiles]
    mixed = [index for index in range(whole.shape[2]) if index not in whole.layers.unmixed]
    with ExitStack() as stack:
        try:
            files = [stack.enter_context(tempfile.TemporaryFile(dir=scratch)) for _ in exposures]
            for tile, window in zip(tiles, shown, strict=True):
                timeline = whole.within(tile.window)
                for exposure, file in zip(exposures, files, strict=True):
                    np.save(file, np.ascontiguousarray(paint(exposure.on(timeline))[window.within(tile.window)]))
                timeline.forget()
        except OSError as error:
            folder = scratch or tempfile.gettempdir()
            raise OutputError(f"{folder} cannot hold the tiles: {error.strerror or error}. Free some space.") from error
        for file in files:
            yield _joined(file, tiles, shown, whole.canvas, mixed)
            file.close()


def _with_fade(tile: Tile) -> Window:
    x, y = max(tile.core.x - _FADE, tile.window.x), max(tile.core.y - _FADE, tile.window.y)
    return tile.core | Window(x, y, 1, 1)


def _joined(
    file: IO[bytes], tiles: Sequence[Tile], shown: Sequence[Window], canvas: Window, mixed: list[int]
) -> Pixels:
    file.seek(0)
    result = None
    for tile, window in zip(tiles, shown, strict=True):
        pixels = np.load(file)
        if result is None:
            result = np.empty((canvas.height, canvas.width, pixels.shape[2]), np.float32)
        target, (rows, columns) = result[window.within(canvas)], tile.core.within(window)
        weights = np.outer(_ramp(rows), _ramp(columns))[..., None]
        for band in np.s_[: rows.start], np.s_[rows, : columns.start]:
            old, new = target[band][..., mixed], pixels[band][..., mixed]
            with np.errstate(invalid="ignore"):  # a whole frame keeps its infinities
                target[band][..., mixed] = np.where(old == new, old, old + (new - old) * weights[band])
        target[rows, columns] = pixels[rows, columns]
    assert result is not None
    return result


def _ramp(core: slice) -> Pixels:
    return np.minimum(np.arange(1, core.stop + 1, dtype=np.float32) / np.float32(core.start + 1), np.float32(1))
