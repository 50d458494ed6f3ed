import signal
import subprocess
import sys

import pytest

from footage import read_pixels, write_moving_square
from twinshutter.cli import retime

COMMAND = [sys.executable, "-m", "twinshutter"]


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_help_imports_nothing_heavy():
    imported = imported_by("retime", "--help")
    assert "twinshutter.render.settings" in imported
    assert not imported & {"numpy", "cv2", "OpenImageIO", "av", "rich", "fileseq"}


def test_a_draft_exr_job_imports_only_what_it_uses(tmp_path):
    source = write_moving_square(tmp_path, 2)
    imported = imported_by("retime", source, tmp_path / "out.#.exr", "--speed", "0.5", "--quality", "draft")
    assert "OpenImageIO" in imported
    assert not imported & {"av", "torch", "PyOpenColorIO"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_exits_5_and_leaves_only_whole_frames(tmp_path, number):
    source, out = write_moving_square(tmp_path / "in", 3), tmp_path / "out"
    arguments = ["retime", source, out / "out.####.exr", "--speed", "1/4000", "--progress", "plain"]
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as process:
        process.stderr.readline()
        process.send_signal(number)
        process.send_signal(number)
        [line] = [line for line in process.stderr if not line.startswith("Progress")]
    assert process.returncode == 5
    assert number.name in line
    assert len(list(out.iterdir())) < 1000
    assert all(path.suffix == ".exr" and read_pixels(path).shape == (96, 128, 3) for path in out.iterdir())


def test_our_own_fault_is_one_line_and_exit_1(twinshutter, monkeypatch):
    monkeypatch.delenv("TWINSHUTTER_DEBUG", raising=False)
    monkeypatch.setattr(retime, "run", lambda _: 1 / 0)
    code, _, [line] = twinshutter("retime", "a", "b")
    assert code == 1
    assert "ZeroDivisionError" in line
