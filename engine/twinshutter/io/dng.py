"""DNG and CinemaDNG. LibRaw unpacks the sensor's codes, and nothing else is done to them."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rawpy
import tifffile

from twinshutter.errors import InputError, unreadable
from twinshutter.frame import Header
from twinshutter.io.image import damaged
from twinshutter.io.metadata import TIMECODE
from twinshutter.io.pattern import FilePattern
from twinshutter.io.sequence import SequenceSource
from twinshutter.io.source import Camera, StoredFrame
from twinshutter.limits import require_size

_TIME_CODES, _FRAME_RATE = 51043, 51044  # CinemaDNG's tags
_KEPT_TAGS = ("Make", "Model", "Artist", "Copyright")


class DngSource(SequenceSource):
    """The first frame's levels and colour hold for the whole take, so that nothing flickers."""

    def __init__(self, paths: dict[int, Path], pattern: FilePattern | None) -> None:
        first = paths[min(paths)]
        _metadata(first)
        with _unpacked(first) as raw:
            self._shape = _visible_codes(raw).shape
            require_size(first, self._shape[1], self._shape[0], 1)
            colours = _colour_cell(first, raw)
            blacks = np.array(raw.black_level_per_channel)[colours]
            # Each colour is lifted to the highest black level, so that one level serves all.
            self._lift = (blacks.max() - blacks).astype(np.uint16)
            cfa = "".join("RGBG"[index] for index in colours.flat) if colours.shape == (2, 2, 1) else None
            self.camera = Camera(cfa, float(blacks.max()), raw.white_level, _white_balance(raw), _matrix(raw))
            self._aspect = float(raw.sizes.pixel_aspect)
        super().__init__(paths, pattern)

    def _read_header(self, path: Path) -> Header:
        metadata = {**_metadata(path), "PixelAspectRatio": self._aspect}
        return replace(Header.of_shape(self._shape, "uint16"), metadata=metadata)

    def _read_file(self, path: Path) -> StoredFrame:
        header = self._read_header(path)
        with _unpacked(path) as raw:
            codes = _visible_codes(raw).copy()
        if codes.shape != self._shape:
            raise InputError(f"{path} is {codes.shape[1]}x{codes.shape[0]}, unlike the first frame. Replace it.")
        if self._lift.any():
            step = len(self._lift)
            for y, x in np.ndindex(step, step):
                lift = self._lift[y, x]
                codes[y::step, x::step] = np.minimum(codes[y::step, x::step], 65535 - lift) + lift
        return StoredFrame(header, codes)

    def _check_complete(self, path: Path) -> None:
        """Reading the header has done that."""


@contextmanager
def _unpacked(path: Path) -> Iterator[Any]:
    try:
        with rawpy.imread(str(path)) as raw:
            yield raw
    except rawpy.LibRawError as error:
        reason = error.args[0].decode() if error.args and isinstance(error.args[0], bytes) else error
        raise InputError(f"{path} is damaged, or is a DNG that LibRaw cannot unpack: {reason}.") from error


def _visible_codes(raw: Any) -> Any:
    return np.atleast_3d(raw.raw_image_visible)[..., : min(raw.num_colors, 3)]


def _colour_cell(path: Path, raw: Any) -> Any:
    """LibRaw's index of each colour in the top left (rows, columns, channels) that the sensor repeats."""
    if raw.num_colors == 1 or raw.raw_image_visible.ndim == 3:
        return np.arange(min(raw.num_colors, 3)).reshape(1, 1, -1)
    if raw.color_desc != b"RGBG" or raw.raw_pattern.shape != (2, 2):
        raise InputError(f"{path} has a mosaic other than Bayer's, which is not read. Develop it to EXR first.")
    return raw.raw_colors_visible[:2, :2, None]


def _white_balance(raw: Any) -> tuple[float, ...] | None:
    stated = (raw.camera_whitebalance[:3], raw.daylight_whitebalance[:3]) if raw.num_colors == 3 else ()
    return next((tuple(gain / gains[1] for gain in gains) for gains in stated if min(gains) > 0), None)


def _matrix(raw: Any) -> tuple[float, ...] | None:
    """From balanced camera values to linear Rec.709, as LibRaw derives it from the file's colour matrix."""
    matrix = raw.color_matrix[:, :3]
    return tuple(matrix.ravel().tolist()) if raw.num_colors == 3 and matrix.any() else None


def _metadata(path: Path) -> dict[str, object]:
    """Also finds a truncated file, of which LibRaw would return a part."""
    try:
        with tifffile.TiffFile(path) as file:
            first = file.pages.first
            pages = [first, *(first.pages or ())]
            ends = (sum(run) for page in pages for run in zip(page.dataoffsets, page.databytecounts, strict=True))
            if max(ends) > file.filehandle.size:
                raise ValueError("its pixels run past its end")
            tags = first.tags
            metadata: dict[str, object] = {name: tags.valueof(name) for name in _KEPT_TAGS if tags.valueof(name)}
            if rate := tags.valueof(_FRAME_RATE):
                metadata["FramesPerSecond"] = tuple(rate[:2])
            if codes := tags.valueof(_TIME_CODES):
                metadata[TIMECODE] = struct.unpack_from("<2I", bytes(codes))
            exposure = tags.valueof("ExposureTime") or tags.valueof("ExifTag", {}).get("ExposureTime")
            if isinstance(exposure, tuple) and all(exposure):
                metadata["ExposureTime"] = exposure[0] / exposure[1]
            return metadata
    except OSError as error:
        raise unreadable(path, error) from error
    except (ValueError, IndexError, TypeError, struct.error) as error:
        raise damaged(path, str(error)) from error
