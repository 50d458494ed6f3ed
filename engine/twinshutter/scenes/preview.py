"""Showing linear HDR frames on an ordinary screen."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Pixels
from twinshutter.frame import Frame
from twinshutter.io.writing import write_image

Screen: TypeAlias = NDArray[np.uint8]  # (height, width, RGB), display-encoded

_KNEE = 0.5  # light above this is rolled off towards white
_GAMMA = 2.2
_CAPTION_SIZE = 0.7
FONT = cv2.FONT_HERSHEY_SIMPLEX


def tone_mapped(light: Pixels) -> Pixels:
    """Display values from 0 to 1."""
    light = np.maximum(light, 0)
    over = np.maximum(light - _KNEE, 0)
    return cast(Pixels, (light - over + over / (1 + over / (1 - _KNEE))) ** (1 / _GAMMA))


def on_screen(light: Pixels) -> Screen:
    return np.rint(tone_mapped(light) * 255).astype(np.uint8)


def captioned(picture: Screen, caption: str) -> Screen:
    bar = np.full((36, picture.shape[1], 3), 18, np.uint8)
    (width, _), _ = cv2.getTextSize(caption, FONT, _CAPTION_SIZE, 1)
    size = _CAPTION_SIZE * min(max((picture.shape[1] - 20) / (1.1 * width), 0.3), 1)
    cv2.putText(bar, caption, (10, 25), FONT, size, (235, 235, 235), 1, cv2.LINE_AA)
    return np.vstack([bar, picture])


def contact_sheet(rows: Iterable[Iterable[tuple[Screen, str]]]) -> Screen:
    """A grid of pictures of one size, each under its caption."""
    gutter = (0, 4), (2, 2), (0, 0)
    return np.vstack(
        [np.hstack([np.pad(captioned(*cell), gutter, constant_values=18) for cell in row]) for row in rows]
    )


def write_picture(path: Path, picture: Screen) -> None:
    write_image(path, Frame.of(np.divide(picture, 255, dtype=np.float32), "uint8"))
