"""Small copies of a frame, on which motion is measured."""

from dataclasses import dataclass

import cv2
import numpy as np

from twinshutter.arrays import Pixels, Planes, half_size
from twinshutter.backends import compute, kept
from twinshutter.sensor.merge import Merged

LEVELS = 3  # half, quarter and eighth size
_KNEE = 0.25
_LEVEL_SAMPLES = 96  # along the longer side


@dataclass(frozen=True)
class Proxy:
    """Linear pyramids from half size down, as four lanes: red, green, blue and 0. Clipped long values are huge."""

    sharp: list[Pixels]
    long: list[Pixels]  # empty without a long exposure


def make_proxy(frame: Merged) -> Proxy:
    if frame.long is None:
        return Proxy([_halved(frame.sharp, frame.beauty, np.inf)], [])
    return Proxy(_pyramid(frame.sharp, frame.beauty, np.inf), _pyramid(frame.long, frame.beauty, frame.long_clip))


def tone_pair(start: Proxy, end: Proxy) -> tuple[Planes, Planes]:
    """Both frames at half size as luma (0 to about 1) and two colour differences, whatever the plate's exposure."""
    curve = tone_curve(start, end)
    first, second = (compute("tone_map", (3, *p.sharp[0].shape[:2]), p.sharp[0], *curve) for p in (start, end))
    return first, second


def tone_curve(start: Proxy, end: Proxy) -> tuple[float, float]:
    """The knee and the scale of `TONE` in csrc/kernels/proxy.h."""
    images = start.sharp[0], end.sharp[0]
    step = max(1, max(images[0].shape[:2]) // _LEVEL_SAMPLES)
    levels = np.concatenate([image[::step, ::step, :3].max(axis=2).ravel() for image in images])
    lit = np.sort(levels[levels > 0]) if (levels > 0).any() else np.ones(1)
    typical, top = float(lit[len(lit) // 2]), float(lit[len(lit) * 99 // 100])
    knee = max(typical * _KNEE, top * 1e-4, 1e-30)
    scale = 1 / ((max(top, 4 * typical) * 1.5 / knee + 1) ** 0.25 - 1)
    return knee, scale


def tones_as_pixels(tones: Planes) -> Pixels:
    """Four channels, with a spare row and column beyond them, as the networks' kernels read tones."""
    padded = cv2.copyMakeBorder(cv2.merge([*tones, np.zeros_like(tones[0])]), 0, 1, 0, 1, cv2.BORDER_REPLICATE)
    return kept(np.asarray(padded, np.float32))[:-1, :-1]


def _halved(image: Pixels, channels: int, clip: float) -> Pixels:
    return compute("halve", (*half_size(image.shape), 4), image, channels, clip)


def _pyramid(image: Pixels, channels: int, clip: float) -> list[Pixels]:
    levels = [_halved(image, channels, clip)]
    while len(levels) < LEVELS:
        levels.append(_halved(levels[-1], 3, np.inf))
    return levels
