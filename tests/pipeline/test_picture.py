"""The output shutter, and steady texture."""

import cv2
import numpy as np
import pytest

from footage import square_at, texture
from twinshutter import Retimer, Settings
from twinshutter.sensor.model import Layout, Sensor, exposures_by_time
from twinshutter.sensor.simulation import expose

GROUND = 0.03 + 0.1 * texture(3, 128, 160)
cv2.circle(GROUND, (70, 60), 2, (3, 3, 3), cv2.FILLED, cv2.LINE_AA)


def swung(time):
    move = np.array([[1, 0, 16 * np.sin(0.7 * time)], [0, 1, 12 * np.cos(0.7 * time)]])
    return cv2.warpAffine(GROUND, move, (160, 128), flags=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def averaged(start, end):
    return np.mean([swung(time) for time in np.linspace(start, end, 129)[1::2]], axis=0)


def rms(error):
    return np.sqrt(np.square(error[24:-24, 24:-24]).mean())


@pytest.mark.parametrize(("speed", "frame"), [(1, 3), (1.5, 2), (2, 2), (-1, 3)])
def test_a_180_degree_blur_of_simulated_plates_is_the_mean_of_their_subframes(speed, frame):
    sensor, rng = Sensor(Layout("columns"), *exposures_by_time(8, 120)), np.random.default_rng(0)
    lights = ([averaged(n + e.start, n + e.end) for e in (sensor.short, sensor.long)] for n in range(1, 6))
    plates = [expose(short, long, sensor, rng).pixels for short, long in lights]
    retimer = Retimer(plates, Settings(speed=speed, shutter=180, plate_shutter=120))
    time = float(retimer.timing.source_time(frame))
    truth = averaged(time - abs(speed) / 4, time + abs(speed) / 4)
    assert rms(retimer.frame(frame).pixels - truth) < 0.4 * rms(swung(time) - truth)


def test_a_highlight_draws_an_unbroken_arc():
    result = Retimer([swung(n) for n in range(1, 6)], Settings(shutter=720)).frame(3).pixels[..., 0]
    times = np.linspace(2.2, 3.8, 40)
    x, y = np.float32(70 + 16 * np.sin(0.7 * times))[None], np.float32(60 + 12 * np.cos(0.7 * times))[None]
    along, truth = (cv2.remap(image, x, y, cv2.INTER_LINEAR) for image in (result, averaged(2, 4)[..., 0]))
    np.testing.assert_allclose(along, truth, rtol=0.15)


def test_a_freeze_has_no_blur():
    plates = [square_at(n) for n in range(3)]
    np.testing.assert_array_equal(Retimer(plates, Settings(freeze=2, shutter=180)).frame(2).pixels, plates[1])


def test_a_loop_does_not_blur_its_end_into_its_start():
    plates = [square_at(n) for n in range(4)]
    looped = Retimer(plates, Settings(shutter=180, past_ends="loop"))
    np.testing.assert_allclose(
        looped.frame(5).pixels, Retimer(plates, Settings(shutter=180)).frame(1).pixels, atol=1e-6
    )


def test_blur_keeps_a_solid_alpha_exact():
    plates = [np.dstack([square_at(n), np.ones((96, 128), np.float32)]) for n in range(3)]
    assert (Retimer(plates, Settings(shutter=300)).frame(2).pixels[..., 3] == 1).all()


def grainy(size, pace):
    rng, ground = (
        np.random.default_rng(0),
        cv2.resize(0.1 + 0.2 * texture(1, 24, 40), (320, 192), interpolation=cv2.INTER_CUBIC),
    )
    grains = (cv2.GaussianBlur(rng.standard_normal((192, 256, 3), np.float32), (0, 0), size) for _ in range(4))
    return [ground[:, pace * n : pace * n + 256] + 0.01 * grain / grain.std() for n, grain in enumerate(grains)]


def fine_detail(image):
    return [(image - cv2.GaussianBlur(image, (0, 0), size))[16:-16, 16:-16].std() for size in (0.7, 2)]


@pytest.mark.parametrize(("size", "pace"), [(0.1, 0), (0.8, 0), (0.6, 3)])
def test_grain_and_sharpness_stay_within_a_tenth(quality, size, pace):
    plates = grainy(size, pace)
    retimer = Retimer(plates, Settings(speed=0.25, quality=quality))
    for number in (6, 7, 8):
        np.testing.assert_allclose(fine_detail(retimer.frame(number).pixels), fine_detail(plates[1]), rtol=0.1)


def test_smooth_texture_averages_grain():
    plates = grainy(0.1, 0)
    result = Retimer(plates, Settings(texture="smooth")).frame_at(2.5).pixels
    assert fine_detail(result)[0] < 0.75 * fine_detail(plates[1])[0]


def test_steady_texture_leaves_a_fade_even():
    plates = [plate * (1 + 0.1 * n) for n, plate in enumerate(grainy(0.1, 0))]
    error = Retimer(plates).frame_at(2.5).pixels - (plates[1] + plates[2]) / 2
    assert cv2.blur(error.mean(axis=2), (8, 8)).std() < 0.002  # a patch of either frame alone is off by 0.01
