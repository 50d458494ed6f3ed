"""Cuts, flashes, repeated and missing frames."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from footage import square_at, texture, write_plates
from twinshutter import InputError, Job, Retimer, Settings
from twinshutter.render.shots import scan

BIKES = Path(__file__).parents[3] / "shared/data/other/bikes-cuts.mp4"
WIDE = 0.05 + 0.5 * texture(5, 96, 700)


def other_shot(time):
    return texture(9, 120, 128)[time : time + 96] * np.float32([0.9, 0.4, 0.2])


def pan(position):
    return WIDE[:, position : position + 128]


def found(plates, **settings):
    retimer = Retimer(plates, Settings(quality="draft", **settings))
    return scan(retimer.take, retimer.timeline.keys)


TWO_SHOTS = [*map(square_at, range(3)), *map(other_shot, range(3))]


@pytest.mark.parametrize("settings", [{}, {"shutter": 360}, {"interpolation": "blend"}])
def test_no_frame_mixes_two_shots_and_no_motion_is_borrowed(settings):
    whole, first, second = (Retimer(part, Settings(**settings)) for part in (TWO_SHOTS, TWO_SHOTS[:3], TWO_SHOTS[3:]))
    for time, alone, own_time in ((2.5, first, 2.5), (3, first, 3), (4, second, 1), (4.5, second, 1.5)):
        np.testing.assert_allclose(whole.frame_at(time).pixels, alone.frame_at(own_time).pixels, atol=1e-6)
    np.testing.assert_allclose(whole.frame_at(3.75).pixels, TWO_SHOTS[2], atol=1e-6)


def test_a_a_b_gives_only_a_or_b(quality):
    a, b = square_at(0), other_shot(0)
    retimer = Retimer([a, a, b], Settings(speed=0.25, quality=quality))
    for number in retimer.timing.frames:
        np.testing.assert_allclose(retimer.frame(number).pixels, b if number == 9 else a, rtol=1e-3)


@pytest.mark.parametrize(
    ("settings", "cuts"),
    [
        ({}, {4}),
        ({"cuts": "none"}, set()),
        ({"cuts": "2"}, {2}),
        ({"cuts": "Auto, 2"}, {2, 4}),
        ({"not_cuts": 4}, set()),
    ],
)
def test_cuts_can_be_overridden(settings, cuts):
    assert found(TWO_SHOTS, **settings).cuts == cuts


def test_a_whip_pan_is_not_a_cut():
    steps = np.array([0, 2, 2, 20, 90, 130, 130, 60, 8, 2, 2])
    plates = [cv2.blur(pan(x), (step // 4 + 1, 1)) for x, step in zip(steps.cumsum(), steps, strict=True)]
    assert not found(plates).cuts


@pytest.mark.parametrize(("place", "flash"), [(0, 6), (2, 6), (2, 1000)])
def test_a_flash_is_not_a_cut(place, flash):
    assert not found([np.minimum(square_at(n) * (flash if n == place else 1), 4) for n in range(5)]).cuts


@pytest.mark.skipif(not BIKES.exists(), reason="needs the shared footage")
def test_the_cuts_of_a_real_edit():
    shots = found(BIKES)
    assert sorted(number - 1 for number in shots.cuts) == [30, 76, 137, 187, 242]


def test_a_light_that_is_on_in_one_frame_fades_in_place(quality):
    plates = np.stack([0.02 + 0.1 * texture(1, 96, 128)] * 4)
    plates[:, 44:52, 70:78] = plates[1, 44:52, 40:48] = 2
    result = Retimer(plates, Settings(quality=quality)).frame_at(2.5).pixels
    assert 0.5 < result[45:51, 41:47].mean() < 1.5
    assert result[:, 52:66].max() < 0.15
    np.testing.assert_allclose(result[45:51, 71:77], 2, rtol=0.02)


def place_of(image):
    errors = [np.square(image[:, 16:-16] - pan(x)[:, 16:-16]).mean() for x in range(120)]
    return int(np.argmin(errors))


LOST = [4 * (n - (n % 5 == 4)) for n in range(17)]  # a repeat stands in for each lost frame
ADDED = [5 * (n - (n + 1) // 5) for n in range(17)]  # repeats raised 24 frames a second to 30


@pytest.mark.parametrize("places", [LOST, ADDED])
def test_every_fifth_frame_repeated_is_reported_and_can_be_made_even(tmp_path, caplog, places):
    plates = list(map(pan, places))
    Job(Retimer(plates, Settings(speed=0.5, quality="draft")), tmp_path / "out.#.exr").run()
    assert "frames 5-15x5 repeat" in caplog.text
    even = Retimer(plates, Settings(repeats="replace"))
    steps = np.diff([place_of(even.frame(number).pixels) for number in range(5, 15)])
    assert set(steps) <= {3, 4, 5}
    assert np.abs(steps.cumsum() - 4 * np.arange(1, 10)).max() <= 1


def test_a_still_shot_has_no_repeats():
    assert not found([square_at(0)] * 6).repeats


def test_a_missing_frame_is_an_error_unless_it_is_bridged(tmp_path):
    wide = cv2.resize(WIDE[:, :150], None, fx=3, fy=3)
    source = write_plates(tmp_path, (wide[:, n * n :][:, :384] for n in range(7)))
    (tmp_path / "plate.0005.exr").unlink()
    with pytest.raises(InputError, match=r"plate\.0005\.exr is missing.*--missing bridge"):
        Job(Retimer(source), tmp_path / "out/o.#.exr")
    bridged = Retimer(source, Settings(missing="bridge")).frame(5).pixels
    true, straight = (np.abs(bridged - wide[:, left:][:, :384]).mean() for left in (16, 17))
    assert true < 0.5 * straight
