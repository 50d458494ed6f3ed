"""Separates a plate's exposures, and weighs them into a sharp frame by their noise, clipping and blur."""

from dataclasses import dataclass

import cv2
import numpy as np

from twinshutter.arrays import Pixels, Plane, Planes, half_size
from twinshutter.backends import compute, launch
from twinshutter.sensor.interpolation import Padded, period, tiled_filter
from twinshutter.sensor.model import TILE, Plate, Sensor

TOE = 0.1  # the encoding is linear below about TOE**2 of the long exposure's clip, and a square root above
_CLIP_MARGIN = 0.99  # of the white level; noise and rounding scatter clipped values a little below it
_UNKNOWN_CHANGE = 1e6  # without a neighbour, anything may have moved


@dataclass(frozen=True)
class Fused:
    """Both exposures' beauty at full size and in the long one's scale, encoded."""

    sharp: Pixels
    long: Pixels  # the same array as `sharp` where there is one exposure
    stillness: Plane  # at half size: 1 where the long exposure is as sharp as the short one, 0 where it is blurred


def clip_level(sensor: Sensor) -> float:
    """The light at and above which the long exposure counts as clipped."""
    return (1 - sensor.black_offset) * _CLIP_MARGIN


def encoded(light: Pixels) -> Pixels:
    """A signed square root with a linear toe, which evens out shot noise."""
    return compute("level_plate", light.shape, light, np.ones((TILE, TILE), np.float32), 0, TOE)


def decoded(values: Pixels) -> Pixels:
    return compute("decode_pixels", values.shape, values, TOE)


def encoded_clip(sensor: Sensor) -> float:
    return encoded(np.full((1, 1, 1), clip_level(sensor), np.float32)).item()


def fuse(plate: Plate, sensor: Sensor, neighbour: Plate | None, apart: bool = False) -> Fused:
    """`neighbour` is an adjacent frame's plate. Where the two agree nothing moved, and the long exposure is sharp."""
    own = _levelled(plate.pixels, plate.beauty, sensor)
    shape, clip = own.inner.shape, encoded_clip(sensor)
    if not sensor.layout.dual:
        colour = _in_colour(own, sensor)
        return Fused(colour, colour, np.zeros(half_size(shape), np.float32))

    if plate.long is not None:
        other = _levelled(plate.long, plate.beauty, sensor, long=True).inner
        drift = np.zeros((*half_size(shape), shape[2]), np.float32)
    else:
        other, drift = np.empty(shape, np.float32), np.empty((*half_size(shape), shape[2]), np.float32)
        tiled_filter("other exposure", sensor.layout, sensor.cfa).apply(other, own)
        tiled_filter("drift", sensor.layout, sensor.cfa).apply(drift, own, 2, clip, bounded=False)
    earlier = own if neighbour is None else _levelled(neighbour.pixels, plate.beauty, sensor)
    energies = compute("compare_exposures", (*half_size(shape), 4), own.inner, other, earlier.inner, drift, clip)
    if neighbour is None:
        energies[..., 2] = _UNKNOWN_CHANGE
    trust = _trust_in_long(energies, sensor)
    if apart:
        trust[:2] = 0

    short, colours = sensor.layout.short_mask(), sensor.colour_tile()
    roles = np.where(short, 0, np.where(np.isin(colours, colours[short]), 1, 2)).astype(np.int32)[None]
    sharp, long = Padded(shape), Padded(shape)
    launch("fuse_exposures", sharp.inner, long.inner, own.inner, other, trust, roles, clip)
    return Fused(_in_colour(sharp, sensor), _in_colour(long, sensor), trust[1])


def exposures_apart(plate: Plate, sensor: Sensor) -> tuple[Pixels, Pixels]:
    """The short and the long exposure's beauty, each at full size and as bright as it was recorded."""
    fused = fuse(plate, sensor, None, apart=True)
    short, long = (decoded(image) for image in (fused.sharp, fused.long))
    return short / np.float32(sensor.ratio), long


def _levelled(pixels: Pixels, beauty: int, sensor: Sensor, long: bool = False) -> Padded:
    """The beauty with both exposures at one scale, encoded."""
    gains = np.where(sensor.layout.short_mask() & (not long), sensor.ratio, 1).astype(np.float32)
    levelled = Padded((*pixels.shape[:2], beauty))
    launch("level_plate", levelled.inner, pixels, gains, sensor.black_offset, TOE)
    levelled.fill_margin(period(sensor))
    return levelled


def _trust_in_long(energies: Pixels, sensor: Sensor) -> Planes:
    cv2.GaussianBlur(energies, (5, 5), 2, dst=energies)
    short, long, ratio = sensor.short_noise, sensor.long_noise, sensor.ratio
    noise = short.shot * ratio, short.read * ratio, long.shot, long.read
    return compute("weigh_exposures", (3, *energies.shape[:2]), energies, TOE, *noise)


def _in_colour(encoded: Padded, sensor: Sensor) -> Pixels:
    """With a mosaic's missing colours filled in."""
    if not sensor.cfa:
        return encoded.inner
    mosaic_only = Sensor(cfa=sensor.cfa)
    encoded.fill_margin(period(mosaic_only))
    colour = np.empty((*encoded.inner.shape[:2], 3), np.float32)
    tiled_filter("demosaic", mosaic_only.layout, sensor.cfa).apply(colour, encoded)
    return colour
