"""Replaces values that would poison every sum they enter."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.sensor.interpolation import period
from twinshutter.sensor.model import Plate, Sensor

_LARGEST = 1e30  # leaves room for a filter's sums below the largest float


def repaired(plate: Plate, sensor: Sensor, untouched: Sequence[int] = ()) -> Plate:
    """The plate with each NaN or infinity replaced by the mean of its sound neighbours of the same kind, or by 0.

    The `untouched` channels are never mixed, and their largest values mean something: IDs, or depth without an end.
    """
    step = period(sensor)
    long = None if plate.long is None else _repaired(plate.long, step, ())
    return dataclasses.replace(plate, pixels=_repaired(plate.pixels, step, untouched), long=long)


def _repaired(pixels: Pixels, step: tuple[int, int], untouched: Sequence[int]) -> Pixels:
    in_range = (pixels.min(axis=0).min(axis=0) >= -_LARGEST) & (pixels.max(axis=0).max(axis=0) <= _LARGEST)  # not NaN
    if not (channels := [index for index in np.flatnonzero(~in_range) if index not in untouched]):
        return pixels
    result = pixels.copy()
    result[..., channels] = _filled(pixels[..., channels], step)
    return result


def _filled(pixels: Pixels, step: tuple[int, int]) -> Pixels:
    sound = np.isfinite(pixels)
    result = np.where(sound, pixels.clip(-_LARGEST, _LARGEST), np.float32(0))
    y, x, channel = np.nonzero(~sound)
    total, count = np.zeros(len(y)), np.zeros(len(y))
    for dy, dx in ((-step[0], 0), (step[0], 0), (0, -step[1]), (0, step[1])):
        beside = (y + dy).clip(0, pixels.shape[0] - 1), (x + dx).clip(0, pixels.shape[1] - 1), channel
        total += result[beside]
        count += sound[beside]
    result[y, x, channel] = total / np.maximum(count, 1)
    return result
