import csv

import numpy as np
import pytest
import torch

from footage import read_pixels, square_at, texture, write_plates
from twinshutter import Retimer, Settings
from twinshutter.cli.main import run
from twinshutter.models.presets import NAMES
from twinshutter.models.storage import read_arrays
from twinshutter.models.torch_model import new_network
from twinshutter.training import loop, pool
from twinshutter.training.course import LESSONS
from twinshutter.training.hdr_lesson import HdrLesson
from twinshutter.training.loop import Plan, Training
from twinshutter.training.material import Material
from twinshutter.training.optimiser import Optimiser


@pytest.fixture(autouse=True)
def few_scenes(monkeypatch):
    monkeypatch.setattr(pool, "_FIRST_SCENES", 2)


@pytest.mark.parametrize("name", NAMES)
def test_each_lesson_lowers_its_loss(name):
    torch.manual_seed(0)
    lesson, network = LESSONS[name](Material(), {}), new_network(name)
    batch, optimiser, totals = pool.Pool(lesson, 0).batch(0), Optimiser(network), []
    for _ in range(12):
        total = sum(lesson.losses(network, batch).values())
        total.backward()
        optimiser.step(1e-3)
        totals.append(total.item())
    assert totals[-1] < totals[0] - 0.002


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    def train(folder, seed=3, report=lambda point: None):
        folder.mkdir(exist_ok=True)
        plan = Plan(steps=4, seed=seed, from_scratch=True, validation_scenes=1)
        Training("make_hdr", HdrLesson(Material(), {}), folder, plan).run(report)
        return read_arrays(folder / "make_hdr.checkpoint")[0]

    def interrupt(point):
        if point["step"] == 2:
            raise KeyboardInterrupt

    whole, other = train(tmp_path / "whole"), train(tmp_path / "other", seed=4)
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 1e-9)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "parts", report=interrupt)
    resumed = train(tmp_path / "parts")
    assert all(np.array_equal(whole[key], resumed[key]) for key in whole)
    assert not np.array_equal(whole["tail.weight"], other["tail.weight"])


def test_a_studio_tunes_on_its_clip_and_retimes_with_the_result(tmp_path):
    wide, folder = texture(0, 96, 150), tmp_path / "tuned"
    clip = write_plates(tmp_path, (wide[:, n : n + 128] for n in range(17)))
    flags = ["--clips", clip, "--real-share", "1", "--steps", "3", "--rate", "0.05", "--validation-scenes", "1"]
    assert run(["train", str(folder), "--networks", "nonlinear_motion", "blend", *flags]) == 0
    with (folder / "blend.csv").open() as table:
        assert [row["step"] for row in csv.DictReader(table)] == ["0", "3"]
    assert read_pixels(folder / "blend.png").std() > 0.02
    plates = [square_at(0), square_at(1)]
    tuned, shipped = (Retimer(plates, Settings(weights=weights)).frame_at(1.5).pixels for weights in (folder, None))
    assert 0 < np.abs(tuned - shipped).mean() < 0.005


@pytest.mark.parametrize(
    ("flags", "code", "cause"),
    [([], 2, "--steps or --minutes"), (["--steps", "1", "--clips", "absent.mov"], 3, "absent.mov")],
)
def test_a_bad_run_leaves_nothing(tmp_path, capfd, flags, code, cause):
    assert run(["train", str(tmp_path / "out"), *flags]) == code
    assert cause in capfd.readouterr().err
    assert not (tmp_path / "out").exists()
