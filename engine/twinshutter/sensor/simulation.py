"""What a sensor would record of known light."""

import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.sensor.model import TILE, Exposure, Noise, Plate, Sensor


def expose(short: Pixels, long: Pixels, sensor: Sensor, rng: np.random.Generator) -> Plate:
    """The plate of a scene whose mean light over each exposure, in the long exposure's scale, is `short` and `long`.

    Both have one channel or three. A sensor with a single exposure records `short`, which defines the time.
    """
    pixels = _record(short, sensor.short, sensor.short_noise, sensor, rng)
    beauty = pixels.shape[2]
    if not sensor.layout.dual:
        return Plate(pixels, beauty)
    long_pixels = _record(long, sensor.long, sensor.long_noise, sensor, rng)
    if not sensor.layout.interleaved:
        return Plate(pixels, beauty, long_pixels)
    is_short = sensor.layout.short_mask(*pixels.shape[:2])
    return Plate(np.where(is_short[..., None], pixels, long_pixels), beauty)


def _record(light: Pixels, exposure: Exposure, noise: Noise, sensor: Sensor, rng: np.random.Generator) -> Pixels:
    """One exposure over the whole frame."""
    if sensor.cfa:
        light = _mosaic(light, sensor)
    values = np.multiply(light, exposure.gain, dtype=np.float32, order="C")
    if noise != Noise():
        deviation = np.sqrt(np.maximum(values, 0) * np.float32(noise.shot) + np.float32(noise.read**2))
        values += deviation * rng.standard_normal(values.shape, np.float32)
    values += sensor.black_offset
    return np.minimum(values, 1, out=values)


def _mosaic(light: Pixels, sensor: Sensor) -> Pixels:
    if light.shape[2] == 1:
        return light
    rows, columns = np.ogrid[: light.shape[0], : light.shape[1]]
    channels = sensor.colour_tile()[rows % TILE, columns % TILE]
    return np.take_along_axis(light, channels[..., None], axis=2)
