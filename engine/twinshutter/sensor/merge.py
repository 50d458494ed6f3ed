"""From a plate to a sharp HDR frame: the physical form of the dual-exposure paper's MakeHDR."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from twinshutter.arrays import Pixels, Planes, half_size
from twinshutter.backends import compute, launch
from twinshutter.sensor.interpolation import Padded, period, tiled_filter
from twinshutter.sensor.model import Plate, Sensor

TOE = 0.1  # the encoding is linear below about TOE**2 of the long exposure's clip, and a square root above
_CLIP_MARGIN = 0.99  # of the white level; noise and rounding scatter clipped values a little below it
_CHANGE_SHARE = 6.0
_CAUTION = 6.0
_STILL = 2.0
_FLOOR = 0.6
_SIGMA = 2.0


@dataclass(frozen=True)
class Merged:
    """A source frame in the long exposure's scale."""

    sharp: Pixels  # the beauty first, then the plate's other channels
    beauty: int  # how many channels that is
    long: Pixels | None = None  # the beauty only; at or above `long_clip` it is clipped
    long_clip: float = 1.0


def merge(plate: Plate, sensor: Sensor, neighbour: Plate | None = None) -> Merged:
    """`neighbour` is the plate of an adjacent frame. Where the two agree nothing moved, and the long exposure is sharp."""
    if not sensor.layout.dual and not sensor.cfa:
        return Merged(plate.pixels, plate.beauty)
    own = _levelled(plate.pixels, plate.beauty, sensor)
    clip = (1 - sensor.black_offset) * _CLIP_MARGIN
    if sensor.layout.dual:
        sharp, long = _fuse(own, plate, sensor, neighbour, clip)
    else:
        sharp, long = _in_colour(own, sensor), None
    if sharp.shape[2] == 3:
        launch("neutralise_highlights", sharp, clip * sensor.ratio)
    others = plate.pixels[..., plate.beauty :]
    return Merged(np.dstack([sharp, others]) if others.size else sharp, sharp.shape[2], long, clip)


def _levelled(pixels: Pixels, beauty: int, sensor: Sensor, long: bool = False) -> Padded:
    """The beauty with both exposures at one scale, encoded."""
    gains = np.where(sensor.layout.short_mask() & (not long), sensor.ratio, 1).astype(np.float32)
    levelled = Padded((*pixels.shape[:2], beauty))
    launch("level_plate", levelled.inner, pixels, gains, sensor.black_offset, TOE)
    levelled.fill_margin(period(sensor))
    return levelled


def _fuse(own: Padded, plate: Plate, sensor: Sensor, neighbour: Plate | None, clip: float) -> tuple[Pixels, Pixels]:
    shape, encoded_clip = own.inner.shape, math.sqrt(clip + TOE**2) - TOE
    drift = np.zeros((*half_size(shape), shape[2]), np.float32)
    if plate.long is not None:
        other = _levelled(plate.long, plate.beauty, sensor, long=True).inner
    else:
        other = np.empty(shape, np.float32)
        tiled_filter("other exposure", sensor.layout, sensor.cfa).apply(other, own)
        tiled_filter("drift", sensor.layout, sensor.cfa).apply(drift, own, 2, encoded_clip, bounded=False)
    earlier = own if neighbour is None else _levelled(neighbour.pixels, plate.beauty, sensor)
    energies = compute("compare_exposures", (*half_size(shape), 4), own.inner, other, earlier.inner, drift, encoded_clip)
    if neighbour is None:
        energies[..., 2] = 1e6
    trust = _trust_in_long(energies, sensor)

    short, colours = sensor.layout.short_mask(), sensor.colour_tile()
    roles = np.where(short, 0, np.where(np.isin(colours, colours[short]), 1, 2)).astype(np.int32)[None]
    sharp, long = Padded(shape), Padded(shape)
    launch("fuse_exposures", sharp.inner, long.inner, own.inner, other, trust, roles, encoded_clip)
    return _in_colour(sharp, sensor), _in_colour(long, sensor)


def _trust_in_long(energies: Pixels, sensor: Sensor) -> Planes:
    cv2.GaussianBlur(energies, (5, 5), _SIGMA, dst=energies)
    short, long, ratio = sensor.short_noise, sensor.long_noise, sensor.ratio
    noise = short.shot * ratio, short.read * ratio, long.shot, long.read
    return compute(
        "weigh_exposures", (3, *energies.shape[:2]), energies, TOE, *noise, _CHANGE_SHARE, _CAUTION, _STILL, _FLOOR
    )


def _in_colour(encoded: Padded, sensor: Sensor) -> Pixels:
    """Linear light, with a mosaic's missing colours filled in."""
    if not sensor.cfa:
        return compute("decode_pixels", encoded.inner.shape, encoded.inner, TOE)
    mosaic_only = Sensor(cfa=sensor.cfa)
    encoded.fill_margin(period(mosaic_only))
    colour = np.empty((*encoded.inner.shape[:2], 3), np.float32)
    tiled_filter("demosaic", mosaic_only.layout, sensor.cfa).apply(colour, encoded)
    launch("decode_pixels", colour, colour, TOE)
    return colour
