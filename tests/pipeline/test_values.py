"""Pixel values that retimers are known to damage, on ordinary plates."""

import numpy as np
import pytest

from footage import square_at, texture
from twinshutter import Retimer, Settings

INTERIOR = np.s_[32:64, 22:54]  # of the square, halfway between the first two frames


@pytest.fixture
def between(quality):
    def retime(plates, time=0.5):
        return Retimer(plates, Settings(quality=quality), first_frame=0).frame_at(time).pixels

    return retime


def flat_square(time, value):
    image, left = square_at(time), round(16 + 4 * time)
    image[28:68, left : left + 40] = value
    return image


@pytest.mark.parametrize("value", [50.0, -0.05])
def test_a_flat_square_keeps_its_value(between, value):
    np.testing.assert_allclose(between([flat_square(n, value) for n in (0, 1)])[INTERIOR], value, rtol=1e-5)


@pytest.mark.parametrize("gain", [64, 1 / 64])
def test_a_scaled_plate_gives_the_same_result_scaled(between, gain):
    plates = np.stack([square_at(n) for n in range(3)])
    np.testing.assert_allclose(between(plates * gain) / gain, between(plates), atol=1e-6)


def test_a_nan_and_an_infinity_leave_no_blotch(between):
    plates = np.stack([square_at(n) for n in (0, 1)])
    clean = between(plates)
    plates[0, 40, 30], plates[1, 10, 100] = np.nan, np.inf
    result = between(plates)
    assert np.isfinite(result).all()
    assert np.abs(result - clean).max() < 0.05


def test_the_largest_floats_stay_finite(between):
    plates = np.stack([flat_square(n, 3e38) for n in range(3)])
    plates[:, 80:, :20] = -3e38
    assert np.isfinite(between(plates)).all()


@pytest.mark.parametrize("time", [0.3, 0.5])
def test_a_hot_pixel_has_no_dark_ring(between, time):
    plates = np.full((2, 48, 64, 3), 0.02, np.float32)
    plates[0, 24, 30] = plates[1, 25, 33] = 5000
    result = between(plates, time)
    assert result.min() > 0.0199
    assert 2500 < result[..., 0].sum() < 10_000


def test_a_premultiplied_disc_stays_equal_to_its_alpha(between):
    y, x = np.indices((64, 80))
    discs = [np.clip(15 - np.hypot(x - 30 - 3.3 * n, y - 30 - 1.4 * n), 0, 1) for n in (0, 1)]
    result = between([np.dstack([disc] * 4).astype(np.float32) for disc in discs])
    assert (result[..., :3] == result[..., 3:]).all()
    assert (result.min(), result.max()) == (0, 1)


def test_layers_still_sum_to_the_beauty(between):
    diffuse = np.stack([square_at(n) for n in (0, 1)])
    specular = 5 * diffuse[..., ::-1] ** 4
    result = between(np.concatenate([diffuse + specular, np.ones_like(diffuse[..., :1]), diffuse, specular], 3), 0.3)
    np.testing.assert_allclose(result[..., 4:7] + result[..., 7:], result[..., :3], 1e-5, 1e-6)


@pytest.mark.parametrize("time", [0.5, 1.25, 2.9])
def test_a_static_chart_does_not_change(between, time):
    chart = square_at(0)
    chart[4:24, 70:120:2], chart[72:90:2, 10:60] = 1, 0.01
    np.testing.assert_allclose(between([chart] * 4, time), chart, rtol=1e-3)


@pytest.mark.parametrize("shape", [(33, 67, 3), (1, 1, 3), (2, 300, 3), (64, 8192, 3), (40, 40, 1)])
def test_any_shape_comes_back_whole(between, shape):
    image = np.random.default_rng(0).uniform(0.1, 1, shape).astype(np.float32)
    np.testing.assert_allclose(between([image, image]), image, rtol=1e-3)


def test_black_stays_black(between):
    assert not between(np.zeros((3, 32, 48, 3), np.float32)).any()


@pytest.mark.parametrize("size", [(33, 67), (64, 8192)])
def test_a_pan_has_clean_borders_and_its_far_end_is_as_exact_as_its_near_one(between, size):
    wide = texture(4, size[0], size[1] + 4)
    error = np.abs(between([wide[:, :-4], wide[:, 4:]]) - wide[:, 2:-2])
    assert error[:, :32].mean() < 0.004
    assert error[:, -32:].mean() < 0.004
    assert error.max() < 0.08
