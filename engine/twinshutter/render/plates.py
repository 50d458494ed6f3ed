"""A take's frames as the pipeline wants them: linear, equal in size, and with their long exposure."""

import logging
import operator
import threading
from functools import lru_cache, reduce
from itertools import groupby

import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.errors import InputError
from twinshutter.frame import Window, reframed
from twinshutter.io.decoding import Decoder
from twinshutter.io.source import Source
from twinshutter.limits import require_size
from twinshutter.sensor.model import Plate

_KEPT_BYTES = 128 << 20  # three 1080p frames fit, and are not worth their memory at 4K

log = logging.getLogger("twinshutter")


class Plates:
    def __init__(
        self, main: Decoder, long: Decoder | None, input_range: range | None = None, canvas: Window | None = None
    ) -> None:
        self.main, self._long = main, long
        whole = main.source.frames
        self.frames = input_range or whole
        if self.frames[0] not in whole or self.frames[-1] not in whole:
            raise InputError(
                f"{main.source.name} holds frames {whole[0]} to {whole[-1]}. Keep --input-range within them."
            )
        self.sources = [decoder.source for decoder in (main, long) if decoder]
        if long:
            _require_pair(main.source, long.source)
        self.canvas = canvas or reduce(operator.or_, (source.canvas() for source in self.sources))
        require_size(main.source.name, self.canvas.width, self.canvas.height, len(main.source.header.channels))
        self.header_of = lru_cache(maxsize=16)(main.source.header_of)
        self._kept: dict[int, Plate] = {}
        self._warned = threading.Lock()

    def read(self, number: int, window: Window | None = None) -> Plate:
        """Over the canvas, or that part of it."""
        window = window or self.canvas
        if (kept := self._kept.pop(number, None)) and window == self.canvas:
            return kept
        beauty = self.main.source.header.beauty
        long = np.ascontiguousarray(self._pixels(self._long, number, window)[..., :beauty]) if self._long else None
        return Plate(self._pixels(self.main, number, window), beauty, long)

    def keep(self, plates: dict[int, Plate]) -> None:
        """Holds plates that were read anyway, each until it is next asked for."""
        if sum(plate.pixels.nbytes for plate in plates.values()) * len(self.sources) <= _KEPT_BYTES:
            self._kept = dict(plates)

    def has(self, number: int) -> bool:
        return all(source.has(number) for source in self.sources)

    def runs(self) -> list[range]:
        """The stretches of frames that have no gap."""
        runs = (list(run) for present, run in groupby(self.frames, self.has) if present)
        return [range(run[0], run[-1] + 1) for run in runs]

    def require(self, number: int, needed_by: str, bridgeable: bool = False) -> None:
        """`needed_by` completes the message about a missing frame, as in "calibration needs it"."""
        for source in self.sources:
            if not source.has(number):
                way_out = "Restore it, or pass --missing bridge" if bridgeable else "Restore it"
                raise InputError(f"{source.name_of(number)} is missing; {needed_by}. {way_out}.")

    def _pixels(self, decoder: Decoder, number: int, wanted: Window) -> Pixels:
        frame = decoder.read(number)
        pixels, window = frame.pixels, frame.header.data_window
        if not self._warned.locked() and not np.isfinite(pixels).all() and self._warned.acquire(blocking=False):
            log.warning(
                "%s holds NaN or infinite pixels, and other frames may too. They are kept out of in-between frames.",
                decoder.source.name_of(number),
            )
        if window | self.canvas != self.canvas:
            raise InputError(f"{decoder.source.name_of(number)} has grown since the job was made. Make it again.")
        pixels = reframed(pixels, window, wanted)
        return pixels if wanted == self.canvas else pixels.copy()  # a view would keep the whole frame alive


def _require_pair(short: Source, long: Source) -> None:
    def traits(source: Source) -> tuple[str, ...]:
        return (
            f"starts at frame {source.frames[0]}",
            f"is {source.header.display_window}",
            "is in colour" if source.header.beauty == 3 else "has one channel",
        )

    for of_short, of_long in zip(traits(short), traits(long), strict=True):
        if of_short != of_long:
            raise InputError(f"{long.name} {of_long}, but {short.name} {of_short}. Check --long.")
