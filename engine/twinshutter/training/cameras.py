"""Random sensors of every kind that the product accepts, the common ones most often."""

from dataclasses import astuple, replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Pixels
from twinshutter.scenes.from_clip import sensor_noise
from twinshutter.scenes.pictures import log_uniform
from twinshutter.sensor.interleave import exposure_colours, mosaic_under, shared_colours
from twinshutter.sensor.model import TILE, Exposure, Layout, Noise, Plate, Sensor, exposures_by_gain, exposures_by_time
from twinshutter.sensor.noise import measure_noise
from twinshutter.sensor.patches import CLIPPED, sample_patches
from twinshutter.sensor.simulation import expose
from twinshutter.training.material import Shot

Choice = TypeVar("Choice")

HEADROOM = np.float32(2)  # the light at which an ordinary sensor clips

_RGB_LAYOUTS = {
    Layout("columns"): 30,
    Layout("rows"): 30,
    Layout("columns", 2): 7,
    Layout("rows", 2): 7,
    Layout("quad"): 10,
    Layout("quad", 2): 7,
    Layout("separate"): 9,
}
_MOSAIC_LAYOUTS = {
    Layout("columns"): 4,
    Layout("rows"): 4,
    Layout("columns", 2): 32,
    Layout("rows", 2): 32,
    Layout("quad"): 9,
    Layout("quad", 2): 6,
    Layout("separate"): 4,
    Layout(): 9,
}
_MOSAICS = {"RGGB": 24, "GRBG": 24, "GBRG": 24, "BGGR": 24, "RRGGRRGGGGBBGGBB": 2, "GRGBBGRGGBGRRGBG": 1}


def pick(rng: np.random.Generator, odds: dict[Choice, int]) -> Choice:
    return list(odds)[rng.choice(len(odds), p=np.array(list(odds.values())) / sum(odds.values()))]


def random_sensor(rng: np.random.Generator, mosaic: bool) -> Sensor:
    """Dual-exposure, except for some of the mosaics."""
    x, y = rng.integers(TILE, size=2).tolist()
    layout = replace(pick(rng, _MOSAIC_LAYOUTS if mosaic else _RGB_LAYOUTS), phase=(x, y))
    cfa = mosaic_under(layout, pick(rng, _MOSAICS)) if mosaic else None
    ratio = pick(rng, {4.0: 3, 8.0: 2, log_uniform(rng, 2, 64): 5}) if layout.dual else 1
    by_gain = rng.random() < 0.12 or not layout.dual
    shutter = rng.uniform(90, 200) if rng.random() < 0.7 else rng.uniform(40, 360)
    short, long = (exposures_by_gain if by_gain else exposures_by_time)(ratio, shutter)
    strength = pick(rng, {0.0: 1, log_uniform(rng, 0.7, 1.4): 9, log_uniform(rng, 0.2, 5): 10})
    noise = _varied(rng, sensor_noise(strength), 0.3)
    short_noise = Noise(noise.shot / ratio, noise.read) if by_gain else noise
    sensor = Sensor(layout, short, long, cfa, short_noise=short_noise, long_noise=noise)
    return random_sensor(rng, mosaic) if layout.interleaved and not shared_colours(sensor).size else sensor


def random_ordinary_sensor(rng: np.random.Generator) -> Sensor:
    """As sharp and noisy as a merged frame, or blurred like ordinary footage."""
    half_open = pick(rng, {0.0: 3, rng.uniform(0, 0.08): 3, rng.uniform(0.05, 0.25): 2})
    noise = _varied(rng, sensor_noise(pick(rng, {0.0: 1, log_uniform(rng, 0.2, 3): 3})), 0.3)
    return Sensor(short=Exposure(-half_open, half_open), short_noise=noise)


def recorded(image: Pixels, sensor: Sensor, rng: np.random.Generator) -> Pixels:
    """Through an ordinary sensor."""
    return expose(image / HEADROOM, image, sensor, rng).pixels * HEADROOM


def as_calibrated(rng: np.random.Generator, sensor: Sensor, plate: Plate) -> Sensor:
    """With its noise misjudged as calibration does, which takes some fine texture for noise."""
    share = rng.random() ** 2  # a whole frame has more flat places than this small plate

    def judged(noise: Noise, pixels: Pixels, colours: NDArray[np.intp]) -> Noise:
        measured = measure_noise(sample_patches([pixels], along=10), colours, 0, CLIPPED) or noise
        mixed = (true + share * (seen - true) for true, seen in zip(astuple(noise), astuple(measured), strict=True))
        return _varied(rng, Noise(*mixed), 0.07)

    of_short, of_long = exposure_colours(sensor) if sensor.layout.dual else (sensor.colour_tile(),) * 2
    short = judged(sensor.short_noise, plate.pixels, of_short)
    long = judged(sensor.long_noise, plate.pixels if plate.long is None else plate.long, of_long)
    return replace(sensor, short_noise=short, long_noise=long)


def random_brightness(rng: np.random.Generator, sensor: Sensor) -> float:
    """From an underexposed long exposure, to one that is mostly clipped."""
    return log_uniform(rng, 0.4, 1.3 * min(sensor.ratio, 12)) if rng.random() < 0.6 else min(sensor.ratio, 4)


def light(shot: Shot, time: float, exposure: Exposure, brightness: float) -> Pixels:
    return shot.exposed(time + exposure.start, time + exposure.end) * np.float32(brightness)


def _varied(rng: np.random.Generator, noise: Noise, spread: float) -> Noise:
    return Noise(noise.shot * rng.lognormal(0, 2 * spread), noise.read * rng.lognormal(0, spread))
