"""Whole retimes of dual-exposure plates, against the scenes that made them."""

import cv2
import numpy as np
import pytest

from footage import texture
from twinshutter import Retimer, Settings
from twinshutter.sensor.model import Layout, Noise, Sensor, exposures_by_gain, exposures_by_time
from twinshutter.sensor.simulation import expose

GROUND = 0.05 + 0.6 * texture(5, 224, 288)
NOISE = Noise(7e-5, 1e-3)


def sensor_of(layout="columns", ratio=8, shutter=180, exposures=exposures_by_time):
    return Sensor(Layout(layout), *exposures(ratio, shutter), short_noise=NOISE, long_noise=NOISE)


def shoot(scene, sensor, count=2):
    def light(time, exposure):
        return np.mean([scene(time + t) for t in np.linspace(exposure.start, exposure.end, 33)[1::2]], axis=0)

    rng = np.random.default_rng(0)
    return [expose(light(n, sensor.short), light(n, sensor.long), sensor, rng).pixels for n in range(count)]


def view(x, y):
    return cv2.warpAffine(GROUND, np.float64([[1, 0, -48 - x], [0, 1, -48 - y]]), (192, 128))


def swerving(time):
    return view(10 * time, 12 * time * (time - 1))


def with_disc(ground, x, colour):
    rows, columns = np.indices(ground.shape[:2])
    disc = np.float32(np.clip(18 - np.hypot(columns - x, rows - 64), 0, 1))[..., None]
    return ground * (1 - disc) + disc * np.float32(colour)


def rms(error):
    return float(np.sqrt(np.square(error).mean()))


def straight_between(retimer, quality):
    ends = [retimer.frame_at(n).pixels for n in (1, 2)]
    return Retimer(ends, Settings(layout="none", quality=quality)).frame_at(1.5).pixels


def test_two_frames_are_enough_to_follow_a_curve(quality):
    retimer = Retimer(shoot(swerving, sensor_of()), Settings(plate_shutter=180, quality=quality))
    bound = 0.25 if quality == "draft" else 0.3  # the networks reach 0.26
    assert rms(retimer.frame_at(1.5).pixels - swerving(0.5)) < bound * rms(
        straight_between(retimer, quality) - swerving(0.5)
    )


def test_an_ordinary_take_follows_a_curve_through_its_neighbours(quality):
    def scene(time):
        return view(8 * time, 4 * time * (time - 3))

    plates = [scene(n) for n in range(4)]
    curved = Retimer(plates, Settings(quality=quality)).frame_at(2.5).pixels
    straight = Retimer(plates[1:3], Settings(quality=quality)).frame_at(1.5).pixels
    assert rms(curved - scene(1.5)) < 0.4 * rms(straight - scene(1.5))


@pytest.mark.parametrize("shutter", [60, 120, 180, 300])
@pytest.mark.parametrize("count", [2, 4])
def test_the_shutter_is_read_from_the_blur(shutter, count):
    plates = shoot(lambda time: view(14 * time - 20, 5 * time), sensor_of(shutter=shutter), count)
    assert 360 * Retimer(plates).sensor.long.duration == pytest.approx(shutter, abs=10)


def test_dual_iso_is_told_from_dual_exposure():
    plates = shoot(lambda time: view(14 * time, 0), sensor_of(exposures=exposures_by_gain), 3)
    assert not Retimer(plates).sensor.records_motion


def test_a_lamp_that_enters_leaves_the_background_alone(quality):
    plates = shoot(lambda time: with_disc(view(0, 0), 25 * time - 30, 7), sensor_of(), 4)
    retimer = Retimer(plates, Settings(quality=quality))
    for time in np.arange(1, 4.1, 0.5):
        assert retimer.frame_at(time).pixels[:, 100:].mean() == pytest.approx(view(0, 0)[:, 100:].mean(), rel=0.003)


@pytest.mark.parametrize("layout", ["columns", "rows", "quad"])
@pytest.mark.parametrize("ends", [(0.18, 0.18), (0.5, 2)])
def test_grey_and_a_ramp_through_the_clip_have_no_stripes_and_no_step(quality, layout, ends):
    light = np.broadcast_to(np.linspace(*ends, 256, dtype=np.float32)[:, None], (64, 256, 3))
    plate = expose(light, light, Sensor(Layout(layout), *exposures_by_time(8, 180)), None).pixels
    retimer = Retimer([plate, plate], Settings(layout=layout, quality=quality))
    for time in (1, 1.5):
        np.testing.assert_allclose(retimer.frame_at(time).pixels[:, 4:-4], light[:, 4:-4], rtol=0.004)


def test_a_channel_clipped_in_both_exposures_is_not_pink(quality):
    light = with_disc(view(0, 0), 90, (8, 14, 8))  # only green is far beyond the short exposure's clip, as on a sensor
    retimer = Retimer(shoot(lambda time: light, sensor_of()), Settings(quality=quality))
    red, green, blue = retimer.frame_at(1.5).pixels[56:72, 82:98].mean(axis=(0, 1))
    assert green >= max(red, blue) > 0.98 * green


def test_a_wholly_clipped_object_is_no_worse_than_straight_motion(quality):
    def scene(time):
        return with_disc(view(0, 0), 70 + 12 * time, 6)

    retimer = Retimer(shoot(scene, sensor_of()), Settings(plate_shutter=180, quality=quality))
    ours, straight = (
        rms(np.sqrt(np.abs(pixels)) - np.sqrt(scene(0.5)))
        for pixels in (retimer.frame_at(1.5).pixels, straight_between(retimer, quality))
    )
    assert ours < 1.02 * straight


@pytest.mark.parametrize("size", [(1, 2), (3, 5), (33, 67)])
@pytest.mark.parametrize("cfa", [None, "RGGB"])
def test_tiny_odd_and_damaged_plates_give_finite_frames(quality, size, cfa):
    plates = np.random.default_rng(0).uniform(0.4, 0.5, (3, *size, 1 if cfa else 3)).astype(np.float32)
    plates[:, :, ::2] /= 4
    plates[1, 0, 0], plates[2, -1, -1], plates[0, 0, -1] = np.nan, np.inf, 1e30
    stated = {"layout": "columns", "interleave_width": 1, "phase": 0, "ratio": 4, "plate_shutter": 180}
    result = Retimer(plates, Settings(cfa=cfa, quality=quality, **stated)).frame_at(1.5).pixels
    assert result.shape == (*size, 3)
    assert np.isfinite(result).all()
