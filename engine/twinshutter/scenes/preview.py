"""Showing linear HDR frames on an ordinary screen."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias, cast

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Pixels
from twinshutter.io.atomic import atomic_write

Screen: TypeAlias = NDArray[np.uint8]  # (height, width, RGB), display-encoded

_KNEE = 0.5  # light above this is rolled off towards white
_GAMMA = 2.2


def tone_mapped(light: Pixels) -> Pixels:
    """Display values from 0 to 1."""
    light = np.maximum(light, 0)
    over = np.maximum(light - _KNEE, 0)
    return cast(Pixels, (light - over + over / (1 + over / (1 - _KNEE))) ** (1 / _GAMMA))


def on_screen(light: Pixels) -> Screen:
    return np.rint(tone_mapped(light) * 255).astype(np.uint8)


def captioned(picture: Screen, caption: str) -> Screen:
    bar = np.full((36, picture.shape[1], 3), 18, np.uint8)
    cv2.putText(bar, caption, (10, 25), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (235, 235, 235), 1, cv2.LINE_AA)
    return np.vstack([bar, picture])


def write_movie(path: Path, pictures: Iterable[Screen], rate: int) -> None:
    """H.264, from pictures of even height and width."""
    with atomic_write(path) as partial, av.open(str(partial), "w", format="mp4") as movie:
        stream = movie.add_stream("h264", rate, {"crf": "17", "preset": "veryfast"})
        for index, picture in enumerate(pictures):
            if not index:
                stream.height, stream.width = picture.shape[:2]
            movie.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        movie.mux(stream.encode())
