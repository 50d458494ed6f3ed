import numpy as np
import pytest

from twinshutter.backends import compute
from twinshutter.sensor.fusion import TOE, encoded
from twinshutter.sensor.interpolation import MARGIN, Padded, TiledFilter
from twinshutter.sensor.merge import merge
from twinshutter.sensor.model import TILE, Layout, Noise, Sensor, exposures_by_time
from twinshutter.sensor.simulation import expose

LAYOUTS = [Layout(pattern, width, (1, 1)) for pattern in ("columns", "rows", "quad") for width in (1, 2)]


def test_the_encoding_is_a_signed_root_and_decodes_again(rng):
    light = (rng.normal(0, 1, (9, 7, 3)) ** 5).astype(np.float32)
    np.testing.assert_allclose(encoded(light), np.sign(light) * (np.sqrt(np.abs(light) + TOE**2) - TOE), atol=1e-6)
    np.testing.assert_allclose(compute("decode_pixels", light.shape, encoded(light), TOE), light, 1e-5, 1e-7)


@pytest.mark.parametrize("channels", [1, 3])
def test_a_tiled_filter_is_a_weighted_sum_for_each_place_in_the_tile(rng, channels):
    image = Padded((9, 11, channels))
    image.whole[:] = rng.random(image.whole.shape)
    places, weights = rng.integers(-4, 5, (TILE**2, 6, 2), np.int32), rng.normal(size=(TILE**2, 6, 4))
    result = np.empty((9, 11, 3), np.float32)
    TiledFilter(places, weights.astype(np.float32)).apply(result, image, bounded=False)
    for y, x in np.ndindex(9, 11):
        phase = y % TILE * TILE + x % TILE
        taps = image.whole[MARGIN + y + places[phase, :, 0], MARGIN + x + places[phase, :, 1]]
        np.testing.assert_allclose(result[y, x], (taps * weights[phase, :, :3]).sum(axis=0), atol=1e-5)


@pytest.mark.parametrize(
    ("layout", "cfa"), [*((layout, None) for layout in (*LAYOUTS, Layout("separate"))), (Layout("rows", 2), "GRBG")]
)
def test_smooth_light_is_recovered_beyond_the_clip(rng, layout, cfa):
    y, x = np.indices((40, 52))
    light = np.float32(2 ** (2.5 * np.sin(x / 16) + 0.3 * np.cos(y / 9)))[..., None] * np.float32([1, 0.8, 0.6])
    sensor = Sensor(layout, *exposures_by_time(8, 180), cfa)
    merged = merge(expose(light, light, sensor, rng), sensor)
    np.testing.assert_allclose(merged.sharp[4:-4, 4:-4], light[4:-4, 4:-4], rtol=0.03)


def test_noise_falls_where_the_scene_is_still_and_blur_stays_out_where_it_is_not(rng):
    sharp = np.full((48, 96, 3), 0.1, np.float32)
    blurred = sharp.copy()
    blurred[:, 48:] = 0.5  # something bright passed during the long exposure
    noise = Noise(1e-4, 1e-3)
    sensor = Sensor(Layout("separate"), *exposures_by_time(8, 180), short_noise=noise, long_noise=noise)
    plate = expose(sharp, blurred, sensor, rng)
    error = merge(plate, sensor).sharp - sharp
    assert error[:, :40].std() < 0.5 * (8 * plate.pixels).std()
    assert abs(error[:, 56:].mean()) < 0.002
