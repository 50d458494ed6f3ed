"""The pixel data of an uncompressed scanline EXR, which OpenImageIO takes several times as long to write."""

import os
from pathlib import Path

import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.frame import Header
from twinshutter.io.half import to_half

_STRIP_ROWS = 32  # few enough to stay in the processor's cache from conversion to writing


def append_rows(path: Path, header: Header, pixels: Pixels) -> None:
    """Completes a file that holds its header and a blank table of row offsets, as one closed without pixels does.

    In OpenEXR's file layout, each row is its y, its size in bytes, and then one run for each channel, in name order.
    A uint channel's own bits stand in `pixels`, in place of a float's.
    """
    height, width, _ = pixels.shape
    order = sorted(range(len(header.channels)), key=lambda index: header.names[index].encode())
    is_half = [channel.type == "half" for channel in header.channels]
    runs = [(str(index), "<f2" if is_half[index] else "<f4", (width,)) for index in order]
    rows = np.empty(_STRIP_ROWS, [("y", "<i4"), ("size", "<i4"), *runs])
    rows["size"] = rows.itemsize - 8
    with path.open("r+b") as file:
        first_row = file.seek(-8 * height, os.SEEK_END) + 8 * height
        file.write((first_row + rows.itemsize * np.arange(height)).astype("<u8").data)
        for top in range(0, height, _STRIP_ROWS):
            floats = pixels[top : top + _STRIP_ROWS]
            halves = to_half(floats) if any(is_half) else floats
            strip = rows[: len(floats)]
            strip["y"] = header.data_window.y + top + np.arange(len(strip))
            for index in order:
                strip[str(index)] = (halves if is_half[index] else floats)[..., index]
            file.write(strip.view(np.uint8).data)
