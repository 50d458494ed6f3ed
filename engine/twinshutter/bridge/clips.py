"""A host's clips as the engine's footage."""

from collections.abc import Callable

import cv2
import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.bridge.host import Picture
from twinshutter.frame import Header, Window, reframed
from twinshutter.io.half import from_half
from twinshutter.io.source import Source, StoredFrame


class ClipSource(Source):
    """Its values count as linear, from 0 to 1 in an integer clip, so a result is encoded as the clip was."""

    def __init__(
        self,
        name: str,
        frames: range,
        header: Header,
        picture_at: Callable[[int], Picture],
        shown_as: Window | None = None,
    ) -> None:
        """`shown_as` is the part of the host's picture that is stretched over the header's display window."""
        self.name, self.frames, self.header = f"The {name} input", frames, header
        self.picture_at, self._shown_as = picture_at, shown_as

    def read(self, number: int) -> StoredFrame:
        picture, header = self.picture_at(number), self.header
        assert picture.codes is not None
        codes = picture.codes[..., : len(header.channels)]
        pixels = from_half(np.ascontiguousarray(codes)) if codes.dtype == np.float16 else codes.astype(np.float32)
        if codes.dtype.kind == "u":
            pixels /= np.iinfo(codes.dtype).max
        pixels = reframed(pixels, picture.window, self._shown_as or header.data_window)
        return StoredFrame(header, np.ascontiguousarray(resized(pixels, header.data_window)))

    def digest(self, number: int) -> str:
        return self.picture_at(number).digest


def resized(pixels: Pixels, window: Window) -> Pixels:
    if pixels.shape[:2] == (window.height, window.width):
        return pixels
    way = cv2.INTER_AREA if window.width < pixels.shape[1] else cv2.INTER_LINEAR
    return np.atleast_3d(np.asarray(cv2.resize(pixels, (window.width, window.height), interpolation=way), np.float32))
