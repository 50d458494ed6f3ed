import cv2
import numpy as np
import pytest

from footage import texture
from twinshutter.backends import compute
from twinshutter.motion.blocks import packed, pool
from twinshutter.motion.blur import ERROR, SAMPLES, motion_from_blur
from twinshutter.motion.proxy import make_proxy
from twinshutter.sensor.merge import Merged
from twinshutter.sensor.model import Layout, Sensor, exposures_by_time

SENSOR = Sensor(Layout("separate"), *exposures_by_time(16, 180))


def shifted(image, x, y):
    matrix = np.float64([[1, 0, x], [0, 1, y]])
    return cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def exposed(image, velocity, exposure):
    times = np.linspace(exposure.start, exposure.end, 65)[1::2]
    return np.mean([shifted(image, *np.multiply(velocity, time)) for time in times], axis=0)


def test_the_terms_are_those_of_a_mean_of_shifted_copies(rng):
    sharp, long = (
        np.dstack([image, np.zeros((24, 28), np.float32)]) for image in rng.random((2, 24, 28, 3), np.float32)
    )
    long[::3, ::2, 1] = 2  # clipped
    velocity, middle, duration, ratio = np.array([5.3, -3.1]), -0.2, 0.5, 4
    field = np.broadcast_to(np.float32(velocity)[:, None, None], (2, 24, 28)).copy()
    arguments = sharp, long, field, np.zeros((2, 6, 7), np.float32), middle, duration, ratio, False
    terms = compute("reblur_blocks", (6, 7, 8), *arguments)

    times = middle + duration / ratio * (np.arange(ratio) - 1.5)

    def reblurred(velocity):
        return np.mean([shifted(sharp[..., :3], *(velocity * time)) for time in times], axis=0)

    seen, blurred = long[..., :3], reblurred(velocity)
    dx, dy = ((reblurred(velocity + step) - reblurred(velocity - step)) / 0.02 for step in 0.01 * np.eye(2))
    past = np.outer(times, velocity) % 1
    soft_x, soft_y = (past * (1 - past)).mean(axis=0) / 2
    softening = np.array([[0, soft_y, 0], [soft_x, 1 - 2 * soft_x - 2 * soft_y, soft_x], [0, soft_y, 0]])
    weight, residual = (seen < 1) / (seen + blurred + 0.3), cv2.filter2D(seen.clip(max=1), -1, softening) - blurred
    products = [weight * a * b for a, b in ((dx, dx), (dx, dy), (dy, dy), (dx, residual), (dy, residual))]
    for index, value in {**dict(enumerate(products)), ERROR: weight * residual**2, SAMPLES: seen < 1}.items():
        expected = value.reshape(6, 4, 7, 4, 3).sum(axis=(1, 3, 4))
        np.testing.assert_allclose(terms[1:-1, 1:-1, index], expected[1:-1, 1:-1], 0.01, 2e-3)


def test_pooling_keeps_to_what_moves_alike():
    motion = np.zeros((2, 9, 12), np.float32)
    motion[0, :, 6:] = 40
    sums = pool(packed([motion[0], np.ones((9, 12))]), motion, (1, 2))
    np.testing.assert_allclose(sums[..., 0] / sums[..., 1], motion[0], atol=0.01)


@pytest.mark.parametrize("deviation", [(0, 0), (3, -2), (-4, 5)])
def test_the_blur_gives_the_velocity_that_made_it(deviation):
    image, straight = 0.9 * texture(3, 160, 192), np.float32([8, 3])
    sharp, long = (exposed(image, straight + deviation, exposure) for exposure in (SENSOR.short, SENSOR.long))
    velocity = np.broadcast_to(straight[:, None, None] / 2, (2, 80, 96)).copy()
    reading = motion_from_blur(make_proxy(Merged(sharp, 3, long)), SENSOR, velocity)
    assert np.abs(2 * reading.deviation[:, 4:-4, 4:-4].T - deviation).max() < 0.35
    assert reading.confidence[4:-4, 4:-4].min() > 0.9


def test_a_clipped_long_exposure_says_nothing():
    sharp = 2 + texture(3, 64, 64)
    proxy = make_proxy(Merged(sharp, 3, np.ones_like(sharp)))
    reading = motion_from_blur(proxy, SENSOR, np.ones((2, 32, 32), np.float32))
    assert not reading.deviation.any()
    assert not reading.confidence.any()
