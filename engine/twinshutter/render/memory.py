"""How much memory a render takes, and the tiles that bring that under a limit.

The figures bound what the benchmarks measure. Tiles follow from the settings and the take alone, never from
the machine, because they change the pixels a little.
"""

from dataclasses import dataclass
from itertools import pairwise, product

from twinshutter.errors import OutputError
from twinshutter.frame import Window
from twinshutter.render.take import Take

GIGABYTE = 1e9
ALIGNMENT = 16  # pixels; tiles start on the sensor's pattern and on every coarser grid
_PROGRAM = 300e6  # bytes of libraries and of the networks' tiles
_MOST_WORKERS = 4  # each holds a frame's buffers, and the kernels spread every frame over all cores anyway
_MARGIN_SHARE, _LEAST_MARGIN = 1 / 20, 64  # of the longer side, and in pixels

# Bytes for each pixel of the canvas: a fixed part, and a part for each channel.
_ONE_WORKER, _FURTHER_WORKER, _INTERVAL = (240, 34), (30, 7), (44, 4)
_EXTRAS, _BEST = (70, 0), (20, 4)
_READING, _CALIBRATING = (2, 7), (4, 16)
LARGE_FRAME = 400e6  # bytes; above it, a frame's layers are read a second time rather than kept


@dataclass(frozen=True)
class Tile:
    core: Window  # what it shows
    window: Window  # what it reads


class Footprint:
    """In bytes."""

    def __init__(self, take: Take) -> None:
        self._take, self._canvas = take, take.plates.canvas
        self._limit = take.settings.memory
        self.interval = self._bytes(_INTERVAL)  # for each further one that is kept
        self.pipeline = self._bytes(_ONE_WORKER) + self.interval * bool(take.settings.shutter)
        self.pipeline += self._bytes(_EXTRAS) * bool(take.settings.extras)
        self.pipeline += self._bytes(_BEST) * (take.settings.quality == "best")
        self.tiles = self._tiles() if self._limit and _PROGRAM + self.pipeline > self._limit else []

    @property
    def least(self) -> float:
        """With one worker."""
        return self._limit if self._limit and self.tiles else _PROGRAM + self.pipeline

    def workers(self, threads: int, machine: float) -> int:
        """How many frames to make at once."""
        if self.tiles or self._take.frame_bytes > LARGE_FRAME:
            return 1
        room = min(self._limit or machine, machine) - self.least
        return max(min(threads, _MOST_WORKERS, 1 + int(room // self._bytes(_FURTHER_WORKER))), 1)

    def _bytes(self, cost: tuple[int, int]) -> float:
        return self._canvas.width * self._canvas.height * (cost[0] + cost[1] * len(self._take.header.channels))

    def _tiles(self) -> list[Tile]:
        """The grid that reads the fewest pixels. Source frames are still read whole, one at a time."""
        assert self._limit
        width, height = self._canvas.width, self._canvas.height
        margin = _aligned(max(_MARGIN_SHARE * max(width, height), _LEAST_MARGIN))
        counts = (range(1, max(side // (2 * margin), 1) + 1) for side in (width, height))
        grids = [self._grid(columns, rows, margin) for columns, rows in product(*counts)]

        def needed(grid: list[Tile]) -> float:
            share = max(map(_area, grid)) / (width * height)
            return _PROGRAM + max(self.pipeline * share + self._bytes(_READING), self._bytes(_CALIBRATING))

        if not (fitting := [grid for grid in grids if needed(grid) <= self._limit]):
            least = min(_PROGRAM + self.pipeline, *map(needed, grids))
            raise OutputError(
                f"{self._take.source.name} needs {least / GIGABYTE + 0.05:.1f} GB even in tiles. Raise --memory."
            )
        return min(fitting, key=lambda grid: sum(map(_area, grid)))

    def _grid(self, columns: int, rows: int, margin: int) -> list[Tile]:
        canvas = self._canvas

        def spans(side: int, count: int) -> list[tuple[int, int]]:
            return list(pairwise([*(_aligned(side * index / count) for index in range(count)), side]))

        def window(left: int, right: int, top: int, bottom: int, grown: int) -> Window:
            x, y = max(left - grown, 0), max(top - grown, 0)
            right, bottom = min(right + grown, canvas.width), min(bottom + grown, canvas.height)
            return Window(canvas.x + x, canvas.y + y, right - x, bottom - y)

        places = product(spans(canvas.height, rows), spans(canvas.width, columns))
        return [Tile(window(*across, *down, 0), window(*across, *down, margin)) for down, across in places]


def _aligned(pixels: float) -> int:
    return round(pixels / ALIGNMENT) * ALIGNMENT


def _area(tile: Tile) -> int:
    return tile.window.width * tile.window.height
