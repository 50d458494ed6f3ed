import numpy as np
import pytest

from twinshutter.sensor.model import Layout, Noise, Sensor, exposures_by_time
from twinshutter.sensor.simulation import expose


def record(layout, short, long, shape=(4, 4), **description):
    sensor = Sensor(layout, *exposures_by_time(4, 180), **description)
    lights = (np.full((*shape, np.size(colour)), colour, np.float32) for colour in (short, long))
    return expose(*lights, sensor, np.random.default_rng(0))


def test_columns_alternate_from_their_phase():
    plate = record(Layout("columns", 2, (1, 0)), 0.5, 0.75)
    assert plate.beauty == 1
    assert plate.pixels[..., 0].tolist() == [[0.75, 0.125, 0.125, 0.75]] * 4


def test_separate_exposures_clip_on_their_own():
    plate = record(Layout("separate"), (2, 3, 8), (2, 3, 0.5))
    assert plate.pixels[0, 0].tolist() == [0.5, 0.75, 1]
    assert plate.long[0, 0].tolist() == [1, 1, 0.5]


def test_an_ordinary_sensor_records_the_light_itself():
    light = np.random.default_rng(0).random((3, 5, 3), np.float32)
    plate = expose(light, light * 0, Sensor(), np.random.default_rng(0))
    assert np.array_equal(plate.pixels, light)
    assert plate.long is None


@pytest.mark.parametrize(("cfa", "top_rows"), [("GRBG", "GRGRBGBG"), ("RRGGRRGGGGBBGGBB", "RRGGRRGG")])
def test_a_mosaic_measures_one_colour_a_pixel(cfa, top_rows):
    colour = {"R": 0.25, "G": 0.5, "B": 0.75}
    plate = record(Layout("separate"), (0, 0, 0), list(colour.values()), cfa=cfa)
    assert plate.long[:2].ravel().tolist() == [colour[letter] for letter in top_rows]


def test_each_exposure_has_its_own_noise_above_black():
    noise = {"short_noise": Noise(0, 0.01), "long_noise": Noise(1e-3, 0)}
    pixels = record(Layout("rows"), 0.4, 0.4, (200, 200), black_offset=0.05, **noise).pixels
    assert pixels.dtype == np.float32
    assert (pixels[0::2].mean(), pixels[1::2].mean()) == pytest.approx((0.15, 0.45), rel=0.005)
    assert (pixels[0::2].std(), pixels[1::2].std()) == pytest.approx((0.01, 0.02), rel=0.02)
