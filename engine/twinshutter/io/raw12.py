"""The AXIOM camera's .raw12 files: a bare mosaic of packed 12-bit codes, and perhaps the sensor's registers."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from twinshutter.errors import InputError, unreadable
from twinshutter.frame import Header
from twinshutter.io.pattern import FilePattern
from twinshutter.io.sequence import SequenceSource
from twinshutter.io.source import Camera, StoredFrame
from twinshutter.limits import require_size

_FULL_SIZE = 4096, 3072
_TRAILER_BYTES = 256
_WHITE = 4095
_USUAL_BLACK = 128


class Raw12Source(SequenceSource):
    def __init__(self, paths: dict[int, Path], pattern: FilePattern | None, size: tuple[int, int] | None) -> None:
        self._width, self._height = size or _FULL_SIZE
        require_size(pattern or paths[min(paths)], self._width, self._height, 1)
        super().__init__(paths, pattern)
        # Black is either 128 or 0, and noise does not take a thousandth of the pixels a quarter below it.
        darkest = np.quantile(self._codes(self._first)[::3, ::3], 0.001)
        self.camera = Camera("GBRG", _USUAL_BLACK if darkest >= 0.75 * _USUAL_BLACK else 0, _WHITE)

    def _read_header(self, path: Path) -> Header:
        self._check_complete(path)
        header = Header.of_shape((self._height, self._width, 1), "uint16")
        return replace(header, metadata={"oiio:BitsPerSample": 12})

    def _read_file(self, path: Path) -> StoredFrame:
        header, codes = self._read_header(path), self._codes(path)
        return StoredFrame(header, (codes << 4 | codes >> 8)[..., None].astype(np.uint16, copy=False))

    def _check_complete(self, path: Path) -> None:
        try:
            size = path.stat().st_size
        except OSError as error:
            raise unreadable(path, error) from error
        if size - self._pixel_bytes not in (0, _TRAILER_BYTES):
            raise InputError(
                f"{path} has {size:,} bytes, but {self._width}x{self._height} pixels take {self._pixel_bytes:,}. "
                "Restore it if it is truncated, or pass --raw-size."
            )

    @property
    def _pixel_bytes(self) -> int:
        return self._width * self._height * 3 // 2

    def _codes(self, path: Path) -> NDArray[np.uint16]:
        try:
            packed = np.fromfile(path, np.uint8, self._pixel_bytes)
        except OSError as error:
            raise unreadable(path, error) from error
        first, shared, last = packed.reshape(-1, 3).astype(np.uint16).T
        pairs = np.stack([first << 4 | shared >> 4, (shared & 15) << 8 | last], axis=1)
        return pairs.reshape(self._height, self._width)
