import json
from fractions import Fraction

import numpy as np
import pytest

from footage import names_in, read_pixels, write_plates
from twinshutter import Frame, InputError, Settings, UsageError
from twinshutter.cli.main import run
from twinshutter.evaluation.protocol import Protocol, take_sample
from twinshutter.evaluation.run import evaluate
from twinshutter.scenes.from_clip import Clip, Simulation
from twinshutter.sensor.model import Layout

FRAMES = np.arange(1, 17)
STEADY, BRAKING = 0.75 * FRAMES, 1.6 * FRAMES - 0.06 * FRAMES**2


def grey_clip(levels):
    return [np.full((8, 8, 3), level, np.float32) for level in levels]


@pytest.mark.parametrize(
    ("options", "frames"), [({}, [7, 10]), ({"all_times": True}, [7, 10, 13]), ({"plates": 4}, [19, 22])]
)
def test_the_papers_frames_are_the_truth(options, frames):
    clip, protocol = Clip(grey_clip(np.arange(1, 41) / 1000)), Protocol(**options)
    sample = take_sample(clip, protocol.windows(clip)[0], protocol)
    assert [light[0, 0, 0] * 250 for light in sample.truth.values()] == pytest.approx(frames)
    assert [protocol.clip_frame(sample.window, time) for time in sample.truth] == frames
    assert len(sample.plates) == protocol.plates


def test_samples_are_spread_and_never_overlap():
    assert Protocol(samples=2).windows(Clip(grey_clip([0] * 100))) == [range(1, 17), range(51, 67)]
    assert Protocol().windows(Clip(grey_clip([0] * 47))) == [range(1, 17), range(24, 40)]


def test_a_speed_that_leaves_nothing_to_score_is_refused():
    with pytest.raises(UsageError, match="no frame falls"):
        Protocol(simulation=Simulation(speed=Fraction(1)))


def test_a_known_error_gets_its_score_and_settings_reach_the_retimer():
    def too_bright(retimer, number):
        assert (retimer.threads, retimer.sensor.ratio, number) == (1, 4, 1)
        return lambda time: Frame.of(np.full((8, 8, 3), 4 * 0.318547, np.float32))

    report = evaluate([grey_clip([0.214041] * 16)], settings=Settings(threads=1), methods={"bright": too_bright})
    assert report.overall.scores["bright"].psnr == pytest.approx(20, abs=0.001)  # sRGB 0.6 for 0.5


def test_saturated_samples_are_left_out_but_bright_float_ones_are_not(caplog):
    report = evaluate([grey_clip([1] * 16 + [1.5] * 16)], Protocol(simulation=Simulation(brightness=1)))
    assert [frame.frame for frame in report.frames] == [23, 26]
    assert "saturated at frame 1" in caplog.text


@pytest.mark.parametrize(("level", "cause"), [(1, "too saturated"), (np.nan, "NaN")])
def test_a_clip_that_holds_no_truth_is_refused(level, cause):
    with pytest.raises(InputError, match=cause):
        evaluate([grey_clip([level] * 16)])


@pytest.mark.parametrize(
    "options",
    [
        {"layout": Layout("separate")},
        {"layout": Layout(), "long_frames": 1},
        {"layout": Layout("rows", 2), "cfa": "RGGB"},
    ],
)
def test_steady_motion_scores_well_on_any_sensor(pan, options):
    grey = [frame[..., :1] for frame in pan(STEADY)]
    assert evaluate([grey], Protocol(simulation=Simulation(**options))).overall.scores["Twinshutter"].psnr > 35


def test_the_command_reports_by_clip_and_by_class(pan, tmp_path, capsys):
    clips = [write_plates(tmp_path / name, pan(path)) for name, path in (("steady", STEADY), ("braking", BRAKING))]
    out = tmp_path / "out"
    assert run(["evaluate", *clips, "--output", str(out), "--layout", "separate", "--quality", "draft"]) == 0
    report = json.loads((out / "report.json").read_text())
    assert [frame["class"] for frame in report["frames"]] == ["easy", "easy", "difficult", "difficult"]
    assert report["classes"]["difficult"] == report["clips"]["braking"]
    ours, straight = (scores["psnr"] for scores in report["clips"]["braking"]["scores"].values())
    assert ours > straight + 1
    assert f"braking 2 Twinshutter {ours:.2f}" in " ".join(capsys.readouterr().out.split())
    assert names_in(out / "errors") == ["braking.png", "steady.png"]
    assert read_pixels(out / "quality-by-class.png").std() > 0.02

    assert run(["evaluate", *clips, "--output", str(out)]) == 4
    assert json.loads((out / "report.json").read_text()) == report


def test_every_clip_is_checked_before_any_work(tmp_path):
    with pytest.raises(InputError, match="need 16"):
        evaluate([grey_clip([0.1] * 16), grey_clip([0.1] * 15)], folder=tmp_path / "out")
    assert names_in(tmp_path) == []


def test_clips_of_one_name_stay_apart(tmp_path):
    evaluate([grey_clip([0.1] * 16)] * 2, folder=tmp_path)
    assert names_in(tmp_path / "errors") == ["1-the-arrays.png", "2-the-arrays.png"]


def test_the_ablations_lose_what_they_leave_out(pan, tmp_path, capsys):
    clip = write_plates(tmp_path, pan(8 * np.sin(np.arange(40) / 8)))
    flags = ["--plates", "4", "--layout", "separate", "--noise", "0", "--quality", "draft", "--ablations", "--json"]
    assert run(["evaluate", clip, *flags]) == 0
    psnr = {name: scores["psnr"] for name, scores in json.loads(capsys.readouterr().out)["overall"]["scores"].items()}
    assert psnr["NoBlur2Flow"] == pytest.approx(psnr["straight line"], abs=0.01)
    for name in ("FitQuad", "TwoFlows", "CubicModel", "SharpStart", "TemporalFlows", "ThreeFrames"):
        assert psnr[name] > psnr["NoBlur2Flow"] + 1, name
    assert psnr["Twinshutter"] > psnr["FitQuad"] > psnr["NoSharp"]
