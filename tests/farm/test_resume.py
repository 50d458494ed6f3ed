import json
import os
import resource
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest

from footage import names_in, read_pixels, square_at, write_moving_square, write_plates
from takes import assert_same_frames, frames_in
from twinshutter import Job, OutputError, Retimer, Settings
from twinshutter.models.torch_model import new_network, serialised_tensors

COMMAND = [sys.executable, "-m", "twinshutter"]


@pytest.fixture
def job_of(tmp_path):
    """On an ordinary plate of 12 frames. Its first render is done."""
    write_moving_square(tmp_path / "in", 12)

    def make(**changes):
        settings = {"speed_curve": "{curve K x1 0.5 x15 0.5}", "resume": True, "compression": "none"} | changes
        return Job(Retimer(tmp_path / "in", Settings(**settings)), tmp_path / "out/out.####.exr")

    assert len(make().run()) == 23
    return make


@pytest.mark.parametrize(
    "spoil",
    [
        lambda content: content[: len(content) // 2],
        lambda content: content[:-1],
        lambda content: content[:100],
        lambda content: b"",
        lambda content: bytes(len(content)),
        lambda content: content[:9000] + bytes([content[9000] ^ 1]) + content[9001:],
    ],
)
def test_only_a_damaged_frame_is_rendered_again(job_of, tmp_path, spoil):
    path = tmp_path / "out/out.0006.exr"
    path.write_bytes(spoil(whole := path.read_bytes()))
    assert job_of().verify() == {6: "damaged"}
    assert job_of().run() == [6]
    np.testing.assert_array_equal(read_pixels(path), job_of().retimer.frame(6).pixels)
    assert len(path.read_bytes()) == len(whole)
    assert job_of().run() == []


def test_a_changed_source_or_curve_marks_the_frames_that_it_reaches(job_of, tmp_path):
    write_plates(tmp_path / "in", [square_at(3.5)], first=4)
    assert job_of().run() == [4, 6, 7, 8, 10]
    assert job_of(speed_curve="{curve K x1 0.5 x15 1}").run() == [16, 17, 18, 19]
    assert job_of(speed_curve="{curve K x1 0.5 x15 1}", cuts="auto,2").run() == [2, 3, 4, 6]


def test_settings_calibration_and_weights_mark_frames_but_a_move_does_not(job_of, tmp_path):
    (tmp_path / "weights").mkdir()
    (tmp_path / "weights/blend.safetensors").write_bytes(serialised_tensors(new_network("blend").state_dict(), {}))
    for change in {"texture": "smooth"}, {"weights": tmp_path / "weights"}, {"black": 0.01}, {"extras": "vectors"}:
        assert set(job_of(**change).verify().values()) == {"stale"}
    for path in (tmp_path / "in").iterdir():
        os.utime(path, (0, 0))
    shutil.copytree(tmp_path / "in", tmp_path / "moved")
    settings = Settings(speed=0.5, compression="none", threads=1)
    assert Job(Retimer(tmp_path / "moved", settings), tmp_path / "out/out.####.exr").verify() == {}


def test_verify_lists_frames_ready_to_resubmit(job, folder, twinshutter, single_run):
    twinshutter("retime", job, "--frames", "1-6,9-20")
    (folder / "out/out.0012.exr").write_bytes(b"")
    shutil.copy(folder / "out/out.0001.exr", folder / "out/out.0020.exr")
    code, listed, [line] = twinshutter("verify", job)
    assert (code, listed) == (3, "7-8,12,20\n")
    assert "missing 7-8; damaged 12; stale 20" in line
    event = json.loads(twinshutter("verify", job, "--progress", "json")[1].splitlines()[0])
    assert (event["missing"], event["damaged"], event["stale"]) == ([7, 8], [12], [20])
    assert "Wrote 4 frames" in twinshutter("retime", job, "--resume", "--frames", listed)[1]
    assert_same_frames(frames_in(folder / "out"), single_run)

    stored = json.loads(job.read_text())
    stored["calibration"]["short"]["gain"] *= 1.01
    job.write_text(json.dumps(stored))
    assert twinshutter("verify", job)[1] == "1-20\n"


def test_resume_spares_other_programs_files_and_clears_its_own_litter(job_of, tmp_path):
    old, live = (tmp_path / f"out/.twinshutter-{name}.partial" for name in ("old", "live"))
    old.touch()
    live.touch()
    os.utime(old, (0, 0))
    job_of(report=tmp_path / "shot.html").run()
    assert (old.exists(), live.exists()) == (False, True)
    assert "23 frames" in (tmp_path / "shot.html").read_text()
    write_plates(tmp_path / "out", [square_at(0)], name="out.{:04d}.exr")
    with pytest.raises(OutputError, match="not a render of ours"):
        job_of()


def test_a_kill_leaves_no_part_of_a_frame_and_two_workers_harm_nothing(job, folder, single_run):
    command = [*COMMAND, "retime", job, "--progress", "json"]
    for lines in 1, 5, 9:
        with subprocess.Popen(command, stdout=subprocess.PIPE) as worker:
            for _ in range(lines):
                worker.stdout.readline()
            worker.kill()
        assert set(Job.load(job).verify().values()) <= {"missing"}
    workers = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [worker.wait() for worker in workers] == [0, 0]
    assert_same_frames(frames_in(folder / "out"), single_run)
    assert Job.load(job).verify() == {}


@pytest.mark.parametrize("compression", ["zip", "none"])
def test_a_disk_that_fills_harms_no_good_frame(job_of, tmp_path, compression):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    arguments = [
        "retime",
        tmp_path / "in",
        tmp_path / "out/out.####.exr",
        "--speed",
        "0.5",
        "--compression",
        compression,
    ]
    done = subprocess.run(
        [*COMMAND, *arguments, "--progress", "openjd"], capture_output=True, text=True, preexec_fn=limit_files
    )
    assert done.returncode == 4
    assert done.stdout.startswith("openjd_fail: ")
    assert job_of().verify() == {}
    assert len(names_in(tmp_path / "out")) == 23
