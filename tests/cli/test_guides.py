"""The guides' commands, run as they are written."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from footage import interleaved, named, names_in, square_at, square_mask, write_layers, write_plates
from raw_footage import mosaic, write_dng, write_raw12
from twinshutter import Retimer
from twinshutter.cli.main import run
from twinshutter.io.image import read_header

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def follow(guide, extra=lambda words: []):
    commands = re.findall(
        r"^ +((?:twinshutter|openjd) .*)", (DOCS / guide).read_text().replace("\\\n", ""), re.MULTILINE
    )
    for program, *words in map(shlex.split, commands):
        code = (
            run([*words, *extra(words)]) if program == "twinshutter" else subprocess.run([program, *words]).returncode
        )
        assert code == 0, words


def test_a_ramp_to_a_deliverable(tmp_path):
    times = range(12)
    write_layers(tmp_path / "plate", (named("", "RGB", square_at(n)) | {"Z": 9 - 7 * square_mask(n)} for n in times))
    for number, path in enumerate(sorted((tmp_path / "plate").iterdir()), 1001):
        path.rename(path.with_name(f"plate.{number}.exr"))
    write_plates(tmp_path / "matte", (square_mask(n)[..., None] for n in times), 1001, "matte.{}.exr")
    rows = re.findall(r"^ +(\w+,[\w%]+)$", (DOCS / "guide-speed-ramp.md").read_text(), re.MULTILINE)
    Path("ramp.csv").write_text("\n".join(rows))

    follow("guide-speed-ramp.md")
    assert {"shot.html", "shot.mp4", "timing.nk"} < set(names_in(tmp_path / "out"))
    frame = Retimer("out/shot.1008.exr").frame(1008)
    stored = read_header(Path("out/shot.1008.exr")).metadata
    assert stored["twinshutter:sourceTime"] == "8031/8"  # 1001 + 3 * 5/8 + 4 * 1/4
    assert set(np.unique(frame.channel("Z"))) == {2, 9}
    assert np.median(frame.channel("forward.u")[frame.channel("Z") == 2]) == pytest.approx(1, abs=0.1)


def test_a_raw_take_to_aces(tmp_path):
    for folder in "take", "axiom":
        Path(folder).mkdir()
    for number in range(3):
        write_dng(tmp_path / f"take/take_{number + 1:06d}.dng", mosaic(2 * square_at(number), "GRBG", 256), (1, 1, 1))
    write_raw12(tmp_path / "axiom", mosaic(square_at(0), "GBRG", 128), 256, "frame.{:04d}.raw12")

    follow("guide-raw-take.md", lambda words: ["--raw-size", "128x96"] * ("--camera-matrix" in words))
    frame = Retimer("out/take.0003.exr").frame(3)
    assert frame.header.colorspace == Retimer("out/axiom.0002.exr").frame(2).header.colorspace == "lin_ap1_scene"
    assert np.abs(frame.pixels[..., :3].mean(axis=2) - 2 * square_at(0.5).mean(axis=2)).mean() < 0.02


def test_a_shot_on_a_farm(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    write_plates(tmp_path / "plate", (interleaved(square_at(n)) for n in range(11)), 1001)
    follow("farm.md")
    assert len(names_in(tmp_path / "out")) == 41
    assert {"shot.mp4", "shot-deadline", "shot-opencue"} < set(names_in(tmp_path))
