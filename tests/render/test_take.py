import numpy as np
import pytest

from footage import interleaved, square_at, write_plates
from twinshutter import InputError, Retimer, Settings, UsageError
from twinshutter.render import take
from twinshutter.render.profile import Profile
from twinshutter.sensor.model import Layout

SCENE = square_at(0)
PLATE = interleaved(SCENE)


@pytest.mark.parametrize(
    ("flags", "exposure_time", "estimate", "angle", "origin", "by_time"),
    [
        ({"plate_shutter": 90}, 1 / 72, 200, 90, "given", True),
        ({}, 1 / 72, 200, 120, "metadata", True),
        ({}, 1 / 72, 0, 120, "metadata", False),
        ({}, None, 200, 200, "measured", True),
        ({}, None, None, 180, "assumed", True),
        ({}, None, 0, 180, "assumed", False),
        ({"exposures": "time"}, None, 0, 180, "assumed", True),
        ({"exposures": "gain"}, None, 200, 180, "assumed", False),
    ],
)
def test_the_shutter_is_flag_then_metadata_then_blur(
    tmp_path, monkeypatch, flags, exposure_time, estimate, angle, origin, by_time
):
    monkeypatch.setattr(take, "estimate_shutter", lambda *_: estimate)
    write_plates(tmp_path, [PLATE] * 2, metadata={"FramesPerSecond": (24, 1), "ExposureTime": exposure_time})
    calibration = Retimer(tmp_path, Settings(**flags)).take.calibration
    assert 360 * calibration.sensor.long.duration == pytest.approx(angle)
    assert (calibration.shutter_from, calibration.sensor.records_motion) == (origin, by_time)
    assert calibration.sensor.ratio == pytest.approx(4, rel=0.03)


def test_an_interleave_decoded_through_a_curve_names_the_flag(tmp_path):
    write_plates(tmp_path, [PLATE] * 2, name="plate.{}.png", channel_type="uint16")
    with pytest.raises(InputError, match=r"plate\.#\.png.*--colorspace linear"):
        Retimer(tmp_path).frame(1)
    for settings in (Settings(colorspace="linear"), Settings(layout="columns")):
        assert Retimer(tmp_path, settings).sensor.ratio == pytest.approx(4, rel=0.03)


def test_a_long_exposure_of_its_own_sets_the_scale():
    retimer = Retimer([SCENE / 2] * 2, long=[np.minimum(4 * SCENE, 1)] * 2)
    assert retimer.sensor.layout == Layout("separate")
    np.testing.assert_allclose(retimer.frame(1).pixels, 4 * SCENE, rtol=0.02)


def test_a_long_exposure_must_match(tmp_path):
    long = write_plates(tmp_path, [SCENE], first=0)
    with pytest.raises(InputError, match="starts at frame 0"):
        Retimer([SCENE], Settings(long=long))
    with pytest.raises(InputError, match="is 64x96"):
        Retimer([SCENE], long=[SCENE[:, :64]])
    with pytest.raises(UsageError, match="--layout rows"):
        Retimer([SCENE], Settings(layout="rows"), long=[SCENE])


def test_a_ratio_is_never_ignored():
    with pytest.raises(InputError, match="shows no interleave"):
        Retimer([SCENE], Settings(ratio=4)).frame(1)


@pytest.fixture
def coded_take(tmp_path):
    """12-bit codes, the retimer that was told their levels, and its profile."""
    plates = [np.rint(128 + PLATE * 3967).astype(np.uint16)] * 2
    retimer = Retimer(plates, Settings(layout="columns", black=128, white=4095, plate_shutter=90))
    path = tmp_path / "sensor.json"
    path.write_text(Profile(retimer.sensor, retimer.settings).to_json())
    return plates, retimer, path


def test_a_profile_alone_repeats_the_render(coded_take):
    plates, retimer, path = coded_take
    np.testing.assert_array_equal(Retimer(plates, Settings(profile=path)).frame(1).pixels, retimer.frame(1).pixels)


def test_a_flag_beats_a_profile(coded_take):
    plates, _, path = coded_take
    sensor = Retimer(plates, Settings(profile=path, ratio=8)).sensor
    assert (sensor.ratio, sensor.long.duration, sensor.short.duration) == pytest.approx((8, 1 / 4, 1 / 32))
    with pytest.raises(UsageError, match="another layout"):
        Retimer(plates, Settings(profile=path, layout="rows"))


@pytest.mark.parametrize("edit", [("{", "["), ('"version": 1', '"version": 9'), ("128.0", '"dark"'), ("white", "grey")])
def test_a_bad_profile_is_named(coded_take, edit):
    plates, _, path = coded_take
    path.write_text(path.read_text().replace(*edit))
    with pytest.raises(InputError, match=r"sensor\.json"):
        Retimer(plates, Settings(profile=path))
