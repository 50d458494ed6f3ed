import itertools
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest

from twinshutter import InputError, Retimer, Settings
from twinshutter.io.decoding import Decoder
from twinshutter.io.opening import open_source
from twinshutter.scenes.generator import random_scene
from twinshutter.scenes.pictures import procedural_picture
from twinshutter.sensor.calibration import Known, calibrate, sample_frames
from twinshutter.sensor.model import Layout, Noise, Plate, Sensor, exposures_by_gain, exposures_by_time
from twinshutter.sensor.simulation import expose

NOISE = Noise(1e-4, 1e-3)
COLUMNS = Layout("columns")
QUAD_BAYER = "RRGGRRGGGGBBGGBB"
INTERLEAVES = [
    *(Layout("columns", width, (x, 0)) for width in (1, 2) for x in range(2 * width)),
    *(Layout("rows", width, (0, y)) for width in (1, 2) for y in range(2 * width)),
    *(Layout("quad", width, (x, y)) for width in (1, 2) for x in range(2 * width) for y in range(width)),
]
FOOTAGE = Path(__file__).parents[3] / "shared" / "data"


@cache
def picture(seed=0):
    return procedural_picture(np.random.default_rng(seed), 160, 200)


def soft_picture():
    return cv2.GaussianBlur(picture(), (0, 0), 5)


def sensor_of(layout=COLUMNS, ratio=4, noise=NOISE, **description):
    return Sensor(layout, *exposures_by_time(ratio, 180), short_noise=noise, long_noise=noise, **description)


def shoot(sensor, short=None, long=None):
    short = picture() if short is None else short
    rng = np.random.default_rng(0)
    return [expose(short, short if long is None else long, sensor, rng) for _ in range(2)]


def plates_of(*images):
    arrays = [np.atleast_3d(np.float32(image)) for image in images]
    return [Plate(array, array.shape[2]) for array in arrays]


def assert_found(found, truth, within=0.005):
    assert np.array_equal(found.layout.short_mask(), truth.layout.short_mask())
    assert (found.layout.pattern, found.cfa) == (truth.layout.pattern, truth.cfa)
    assert found.ratio == pytest.approx(truth.ratio, rel=within)
    assert found.black_offset == pytest.approx(truth.black_offset, rel=0.05, abs=0)


def test_the_sample_is_small_and_inside_the_take():
    samples = [sample_frames(frames) for frames in (range(5, 6), range(-1, 1), range(1001, 1601))]
    assert samples == [[5], [-1, 0], [1101, 1301, 1501]]


@pytest.mark.parametrize("layout", [*INTERLEAVES, Layout("separate")], ids=str)
@pytest.mark.parametrize("channels", [1, 3])
def test_every_layout_is_found(layout, channels):
    truth = sensor_of(layout)
    assert_found(calibrate(shoot(truth, picture()[..., :channels]), Known()), truth)


@pytest.mark.parametrize("layout", [*INTERLEAVES, Layout("separate")], ids=str)
def test_every_layout_is_found_on_a_mosaic(layout):
    quad_bayer = (layout.pattern, layout.width) == ("quad", 1)
    truth = sensor_of(layout, cfa=QUAD_BAYER if quad_bayer else "RGGB")
    assert_found(calibrate(shoot(truth, picture() * np.float32([0.7, 1, 0.8])), Known(cfa="RGGB")), truth, within=0.01)


def test_a_mosaic_that_could_be_columns_or_rows_asks_which():
    truth = sensor_of(ratio=2, cfa="GBRG")
    plates = shoot(truth, soft_picture()[..., [1, 1, 1]])
    with pytest.raises(InputError, match="columns or by rows"):
        calibrate(plates, Known(cfa="GBRG"))
    assert_found(calibrate(plates, Known("columns", cfa="GBRG")), truth)


def test_an_interleaved_mosaic_asks_for_its_colours():
    plates = shoot(sensor_of(Layout("columns", 2), cfa="GBRG"), picture() * np.float32([0.6, 1, 0.4]))
    with pytest.raises(InputError, match="--cfa"):
        calibrate(plates, Known())


@pytest.mark.parametrize("ratio", [2, 14, 64])
@pytest.mark.parametrize("noise", [Noise(), NOISE])
def test_the_true_ratio_is_measured(ratio, noise):
    truth = sensor_of(ratio=ratio, noise=noise)
    assert_found(calibrate(shoot(truth, 2 * picture()), Known()), truth)


@pytest.mark.parametrize("seed", range(4))
def test_motion_blur_fakes_neither_a_ratio_nor_an_offset(seed):
    rng = np.random.default_rng(seed)
    scene = random_scene(procedural_picture, rng, 200, 280)
    scene = replace(scene, layers=tuple(replace(layer, brightening=0) for layer in scene.layers))
    truth = sensor_of()
    plates = [expose(3 * scene.image(t), 3 * scene.exposed(t - 0.5, t), truth, rng) for t in (-1, 0, 1)]
    assert_found(calibrate(plates, Known()), truth, within=0.015)


@pytest.mark.parametrize(("brightness", "within"), [(12, 0.003), (0.03, 0.02)], ids=["clipped", "dark"])
def test_extreme_exposures(brightness, within):
    truth = sensor_of(ratio=8)
    assert_found(calibrate(shoot(truth, brightness * soft_picture()), Known()), truth, within)


def test_a_frame_that_is_half_blown_out():
    truth = sensor_of()
    light = picture() + np.float32(3.3) * (np.arange(160) < 80)[:, None, None]
    assert_found(calibrate(shoot(truth, light), Known()), truth)


@pytest.mark.parametrize("light", [np.full(200, 0.4), np.linspace(0, 3, 200)], ids=["grey", "ramp"])
@pytest.mark.parametrize("noise", [Noise(), NOISE])
def test_plain_charts(light, noise):
    truth = sensor_of(noise=noise)
    assert_found(calibrate(shoot(truth, np.float32(np.tile(light[:, None], (160, 1, 3)))), Known()), truth)


@pytest.mark.parametrize("offset", [-0.03, 0.002, 0.06])
def test_a_black_offset_is_measured(offset):
    truth = sensor_of(ratio=8, black_offset=offset)
    assert_found(calibrate(shoot(truth), Known()), truth, within=0.005)


def test_each_exposure_has_its_own_noise():
    truth = Sensor(Layout("rows", 2), *exposures_by_gain(4, 90), None, 0, Noise(1e-4, 2e-3), Noise(4e-4, 4e-3))
    ramp = np.float32(np.tile(np.linspace(0, 0.9, 200)[:, None] ** 2, (160, 1, 3)))
    found = calibrate(shoot(truth, ramp), Known(shutter=90, by_gain=True))
    for measured, noise in ((found.short_noise, truth.short_noise), (found.long_noise, truth.long_noise)):
        assert (measured.shot, measured.read) == pytest.approx((noise.shot, noise.read), rel=0.2)
    assert not found.records_motion
    assert found.long.duration == 0.25


def test_a_clean_plate_has_next_to_no_noise():
    noise = calibrate(shoot(sensor_of(noise=Noise()), soft_picture()), Known()).long_noise
    assert noise.shot + noise.read**2 < 1e-7


@pytest.mark.parametrize(("width", "phase"), [(1, 1), (2, 3)])
@pytest.mark.parametrize("known", [Known(), Known("columns", ratio=4)])
def test_a_plate_cropped_by_one_column_finds_its_phase(width, phase, known):
    plates = [Plate(plate.pixels[:, 1:]) for plate in shoot(sensor_of(Layout("columns", width)))]
    assert calibrate(plates, known).layout == Layout("columns", width, (phase, 0))


def test_a_ratio_off_its_nominal_value_leaves_no_stripes():
    ramp = np.float32(np.tile(np.linspace(0.1, 0.9, 160)[:, None, None], (1, 200, 3)))
    plates = [plate.pixels for plate in shoot(sensor_of(ratio=14, noise=Noise()), ramp)]
    assert Retimer(plates, Settings(plate_shutter=180)).frame_at(1).pixels == pytest.approx(ramp, rel=0.005)


def test_bad_pixels_bars_and_other_channels_do_not_matter():
    truth = sensor_of()
    plates = [Plate(np.dstack([plate.pixels, np.ones((160, 200, 1), np.float32)])) for plate in shoot(truth)]
    for plate in plates:
        plate.pixels[:30] = 0
        plate.pixels[140:150, 10:70] = 0.8
        plate.pixels[50::37, ::41] = np.nan, np.inf, -np.inf, 1
    assert_found(calibrate(plates, Known()), truth)


def test_a_flag_beats_a_measurement():
    found = calibrate(shoot(sensor_of(ratio=14)), Known(ratio=16, shutter=90))
    assert (found.ratio, found.black_offset, found.long.duration) == (16, 0, 0.25)
    assert not calibrate(shoot(sensor_of()), Known("none")).layout.dual


@pytest.mark.parametrize("scale", [0.6, 0.75, 0.9, 0.98, 1.1, 1.5, 2])
@pytest.mark.parametrize("layout", [COLUMNS, Layout("rows", 2)], ids=str)
@pytest.mark.parametrize("declared", [False, True])
def test_a_resized_interleave_is_refused(scale, layout, declared):
    images = (cv2.resize(plate.pixels, None, fx=scale, fy=scale) for plate in shoot(sensor_of(layout)))
    with pytest.raises(InputError, match="was resized"):
        calibrate(plates_of(*images), Known(layout.pattern if declared else None))


@pytest.mark.parametrize(("period", "bar"), [(2, 1), (3, 1), (4, 2), (4, 1), (6, 3), (8, 2)])
@pytest.mark.parametrize("brightness", [0, 0.02, 0.9])
@pytest.mark.parametrize("noise", [Noise(), NOISE])
def test_a_fence_is_ordinary(period, bar, brightness, noise):
    light = picture().copy()
    light[:, np.arange(200) % period < bar] = brightness
    assert not calibrate(shoot(Sensor(short_noise=noise), light), Known()).layout.dual


@pytest.mark.parametrize("ground", ["picture", "black"])
def test_a_one_pixel_pattern_over_part_of_the_frame_is_ordinary(ground):
    chart = picture() * (ground == "picture")
    chart[20:140, 30:170] = np.tile([0.1, 0.8], 70)[:, None]
    assert not calibrate(plates_of(chart), Known()).layout.dual


def test_stripes_that_shade_most_of_the_picture_are_ordinary():
    shaded = picture().copy()
    shaded[:, :140:2] /= 4
    assert not calibrate(plates_of(shaded), Known()).layout.dual


@pytest.mark.parametrize("cfa", ["RGGB", "GBRG", QUAD_BAYER])
@pytest.mark.parametrize("tint", [(0.5, 1, 0.5), (1, 0.4, 0.1), (0.45, 1, 0.7), (0.12, 1, 0.11)])
@pytest.mark.parametrize("named", [False, True])
def test_an_ordinary_mosaic_is_ordinary(cfa, tint, named):
    plates = shoot(Sensor(cfa=cfa, short_noise=NOISE), picture()[..., :1] * np.float32(tint))
    found = calibrate(plates, Known(cfa=cfa if named else None))
    assert (found.layout.dual, found.cfa) == (False, cfa if named else None)


@pytest.mark.skipif(not FOOTAGE.is_dir(), reason="needs real footage beside the checkout")
@pytest.mark.parametrize("clip", ["video/davis-bear.mp4", "other/video-chart.mp4"])
def test_real_footage_is_ordinary(clip):
    frame = Decoder(open_source(FOOTAGE / clip))
    assert not calibrate(plates_of(frame.read(frame.source.frames[0]).pixels), Known()).layout.dual


@pytest.mark.parametrize(
    ("size", "value"), list(itertools.product([(1, 1), (3, 90), (9, 5), (33, 67)], [0, 0.5, 7, np.nan]))
)
def test_tiny_and_blank_plates_are_ordinary(size, value):
    assert calibrate(plates_of(np.full(size, value)), Known()) == Sensor()


def test_a_tiny_plate_is_measured_when_its_layout_is_named():
    truth = sensor_of(Layout("rows", 1, (0, 1)), noise=Noise())
    assert_found(calibrate(shoot(truth, soft_picture()[:6, :9]), Known("rows")), truth, within=0.02)


@pytest.mark.parametrize("size", [(1, 1), (32, 32)])
def test_a_plate_that_shows_nothing_needs_everything_named(size):
    plates = plates_of(np.zeros(size))
    with pytest.raises(InputError, match="too dark"):
        calibrate(plates, Known("columns", ratio=4))
    with pytest.raises(InputError, match="--ratio"):
        calibrate(plates, Known("columns", 1, (1, 0)))
    assert calibrate(plates, Known("columns", 1, (1, 0), 4)) == sensor_of(Layout("columns", 1, (1, 0)), noise=Noise())


def test_a_wholly_clipped_long_exposure_needs_the_ratio():
    truth = sensor_of(ratio=16)
    plates = shoot(truth, 2 + 5 * picture())
    with pytest.raises(InputError, match="--ratio"):
        calibrate(plates, Known())
    assert_found(calibrate(plates, Known(ratio=16)), truth)


@pytest.mark.parametrize(
    ("layout", "known", "cause"),
    [
        (Layout(), Known("columns", ratio=4), "does not alternate"),
        (Layout("rows"), Known("columns"), "does not alternate"),
        (COLUMNS, Known("columns", 1, (1, 0), 4), "does not alternate"),
        (COLUMNS, Known("separate"), "--long"),
        (COLUMNS, Known(cfa="RGGB"), "one channel"),
    ],
)
def test_flags_that_the_plate_contradicts_are_refused(layout, known, cause):
    with pytest.raises(InputError, match=cause):
        calibrate(shoot(sensor_of(layout)), known)


def test_separate_exposures_must_match_and_be_in_order():
    plate = shoot(sensor_of(Layout("separate")))[0]
    with pytest.raises(InputError, match="short one as the input"):
        calibrate([Plate(plate.long, 3, plate.pixels)], Known("separate", ratio=4))
    with pytest.raises(InputError, match="size or channels"):
        calibrate([Plate(plate.pixels, 3, plate.long[1:])], Known("separate"))
