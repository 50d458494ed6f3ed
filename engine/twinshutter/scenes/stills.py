"""Pictures cut from a folder of photographs."""

import os
from math import ceil
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Pixels
from twinshutter.errors import InputError
from twinshutter.io.decoding import Decoder
from twinshutter.io.image import read_image
from twinshutter.io.pattern import IMAGE_SUFFIXES
from twinshutter.io.sequence import SequenceSource
from twinshutter.scenes.pictures import log_uniform

_MOST_PIXELS = 1_500_000  # a still is kept at this size or less, in half floats: 9 MB
_RADIANCE = ".hdr"
_MID_GREY = 0.18
_BRIGHTEST = 200.0  # above every ratio's clip; a sun would only swamp the blur around it


class Stills:
    """A source of `Pictures`. Each is a random crop of a random still, resized, flipped and graded."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.paths = sorted(p for p in Path(folder).glob("[!.]*") if p.suffix.lower() in {*IMAGE_SUFFIXES, _RADIANCE})
        if not self.paths:
            raise InputError(f"{folder} holds no stills. Name a folder of JPEG, PNG, TIFF, EXR or HDR files.")
        self._loaded: dict[Path, NDArray[np.float16]] = {}

    def __call__(self, rng: np.random.Generator, height: int, width: int) -> Pixels:
        path = self.paths[rng.integers(len(self.paths))]
        if path not in self._loaded:
            self._loaded[path] = _load(path)
        still = self._loaded[path][:: rng.choice([-1, 1]), :: rng.choice([-1, 1])]
        if rng.random() < 0.3:
            still = still.transpose(1, 0, 2)
        return _graded(rng, _crop(rng, still, height, width))


def _load(path: Path) -> NDArray[np.float16]:
    if path.suffix.lower() == _RADIANCE:  # always linear RGB, and not a format for plates
        light = cast(Pixels, read_image(path).codes)
    else:
        frame = Decoder(SequenceSource({1: path})).read(1)
        light = frame.pixels[..., : frame.header.beauty].repeat(3 // frame.header.beauty, axis=2)
    light = np.nan_to_num(light, posinf=0).clip(0)
    shrink = (_MOST_PIXELS / (light.shape[0] * light.shape[1])) ** 0.5
    if shrink < 1:
        light = cast(Pixels, cv2.resize(light, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA))
    if light.max() > 1:  # a radiance map, whose scale is arbitrary
        light *= _MID_GREY / np.exp(np.log(light[::4, ::4].mean(axis=2) + 1e-3 * light.mean()).mean())
    return np.minimum(light, _BRIGHTEST).astype(np.float16)


def _crop(rng: np.random.Generator, still: NDArray[np.float16], height: int, width: int) -> Pixels:
    """Never enlarged, which would soften it: a still that is too small is mirrored instead."""
    room = min(still.shape[0] / height, still.shape[1] / width)
    step = log_uniform(rng, 1, min(room, 2.5)) if room > 1 and rng.random() < 0.6 else 1
    rows, columns = min(ceil(height * step), still.shape[0]), min(ceil(width * step), still.shape[1])
    top, left = rng.integers(still.shape[0] - rows + 1), rng.integers(still.shape[1] - columns + 1)
    crop = np.ascontiguousarray(still[top : top + rows, left : left + columns], np.float32)
    if step > 1:
        return cast(Pixels, cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA))
    return cast(Pixels, cv2.copyMakeBorder(crop, 0, height - rows, 0, width - columns, cv2.BORDER_REFLECT))


def _graded(rng: np.random.Generator, picture: Pixels) -> Pixels:
    if picture.max() <= 1 and rng.random() < 0.5:
        # What a display-referred picture shows near white was brighter in the scene.
        brightest = np.maximum(np.maximum(picture[..., 0], picture[..., 1]), picture[..., 2])
        excess = np.maximum(brightest - 0.7, 0) / 0.3
        picture *= (1 + log_uniform(rng, 0.5, 16) * excess * excess)[..., None]
    channels = np.eye(3)[rng.permutation(3)] if rng.random() < 0.25 else np.eye(3)
    saturation = rng.uniform(0.5, 1)
    gains = 2 ** (rng.normal(0, 0.6) + rng.normal(0, 0.2, (3, 1)))
    return cast(Pixels, cv2.transform(picture, gains * (saturation * channels + (1 - saturation) / 3)))
