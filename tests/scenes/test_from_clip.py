import shlex
from fractions import Fraction

import cv2
import numpy as np
import pytest

from twinshutter import InputError, OutputError, Retimer, UsageError
from twinshutter.cli import main
from twinshutter.frame import Frame
from twinshutter.io.image import read_image
from twinshutter.io.writing import write_image
from twinshutter.scenes.from_clip import Simulation, simulate
from twinshutter.scenes.pictures import procedural_picture
from twinshutter.sensor.model import Layout


def counting_clip(count):
    """Frame n, from 1, is n / 1000 throughout."""
    return [np.full((4, 4, 3), n / 1000, np.float32) for n in range(1, count + 1)]


def panning_clip():
    picture = cv2.GaussianBlur(procedural_picture(np.random.default_rng(0), 96, 160), (0, 0), 1.5)
    return [picture[:, shift : shift + 128] for shift in range(16)]


def read_all(pattern):
    return {number: read_image(path).codes for number, path in sorted(pattern.existing().items())}


def test_the_papers_frames_make_the_plates_and_the_truth(tmp_path):
    reports = []
    delivery = simulate(counting_clip(27), tmp_path, Simulation(noise=0), progress=reports.append)
    plates, truth = (read_all(delivery.sequence(name)) for name in ("plate", "truth"))
    assert list(plates) == [1, 2]
    assert plates[1][0, :, 0] * 1000 == pytest.approx([4, 1 + 2 + 3 + 4] * 2)
    assert plates[2][0, :, 0] * 1000 == pytest.approx([16, 13 + 14 + 15 + 16] * 2)
    assert {n: x[0, 0, 0] * 250 for n, x in truth.items()} == pytest.approx({1: 4, 2: 7, 3: 10, 4: 13, 5: 16})
    assert [(report.done, report.total) for report in reports] == [(done, 5) for done in range(1, 6)]


def test_dual_iso_exposures_see_the_same_frames(tmp_path):
    simulation = Simulation(layout=Layout("separate"), ratio=16, by_gain=True, brightness=1, noise=0)
    delivery = simulate(counting_clip(16), tmp_path, simulation)
    assert read_all(delivery.sequence("long"))[1] == pytest.approx(0.0025)
    assert read_all(delivery.sequence("plate"))[1] == pytest.approx(0.0025 / 16)
    assert not delivery.sensor.records_motion


def test_retime_needs_no_flags_for_the_default_plates(tmp_path):
    sensor = Retimer(simulate(panning_clip(), tmp_path).sequence("plate").folder).sensor
    assert sensor.layout == Layout("columns")
    assert (sensor.ratio, sensor.long.duration) == pytest.approx((4, 1 / 3), rel=0.01)


@pytest.mark.parametrize(
    "flags",
    ["", "--layout rows --interleave-width 2 --cfa GBRG --ratio 8", "--layout quad --cfa RGGB", "--layout separate"],
)
def test_the_printed_command_reproduces_the_truth(tmp_path, capsys, flags):
    for number, frame in enumerate(panning_clip()):
        write_image(tmp_path / f"clip.{number}.exr", Frame.of(np.ascontiguousarray(frame)))
    folder = tmp_path / "a take"
    assert main.run(["simulate", str(tmp_path), str(folder), *flags.split()]) == 0
    assert main.run(shlex.split(capsys.readouterr().out.splitlines()[-1])[1:]) == 0
    truth, retimed = (
        np.array([read_image(path).codes for path in sorted((folder / name).iterdir())])
        for name in ("truth", "retimed")
    )
    assert retimed.shape == truth.shape
    assert np.abs(retimed - truth).mean() < 0.4 * np.abs(np.diff(truth, axis=0)).mean()


def test_a_folder_in_use_and_a_short_clip_are_refused(tmp_path):
    with pytest.raises(InputError, match="need 16"):
        simulate(counting_clip(15), tmp_path / "new")
    assert not (tmp_path / "new").exists()
    (tmp_path / "notes.txt").touch()
    with pytest.raises(OutputError, match="not empty"):
        simulate(counting_clip(16), tmp_path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"speed": Fraction(1, 5)}, "positive multiple of 1/12"), ({"long_frames": 13}, "--long-frames")],
)
def test_timing_that_the_clip_cannot_give_is_refused(options, cause):
    with pytest.raises(UsageError, match=cause):
        Simulation(**options)
