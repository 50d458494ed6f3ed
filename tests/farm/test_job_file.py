import json
import os
import random
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from footage import names_in, square_at, square_mask, texture, write_codes, write_plates
from takes import assert_same_frames, frames_in, plates, retimed
from twinshutter import Job, Retimer, Settings, UsageError
from twinshutter.render.job_file import JobFile
from twinshutter.render.settings import TABLE


def edit(job, **entries):
    job.write_text(json.dumps(json.loads(job.read_text()) | entries))


def test_chunks_in_any_order_and_on_any_threads_equal_a_single_run(job, folder, single_run, twinshutter):
    assert names_in(folder) == ["in", "shot.json"]
    order = list(range(1, 6))
    random.Random(0).shuffle(order)
    for index in order:
        assert twinshutter("retime", job, "--chunk", f"{index}/5", "--threads", 1 + index % 2)[0] == 0
    assert_same_frames(frames_in(folder / "out"), single_run)
    assert twinshutter("verify", job) == (0, "", [])


def test_a_chunk_reads_only_its_own_frames(job, folder, single_run):
    for number in range(5, 9):
        (folder / f"in/plate.{number:04d}.exr").write_bytes(b"still copying")
    Job.load(job, frames=2).run()
    assert_same_frames(frames_in(folder / "out"), {2: single_run[2]})


def test_the_api_and_the_command_line_write_the_same_file(job, folder):
    settings = Settings(speed_curve="{curve L x1 1 x7 0.25}")
    Job(Retimer(folder / "in", settings), folder / "out/out.####.exr").save(folder / "api.json")
    assert (folder / "api.json").read_text() == job.read_text()
    assert json.loads(job.read_text())["settings"]["device"] != "auto"
    with pytest.raises(UsageError, match="arrays"):
        Job(Retimer(plates("plain")), folder / "out/out.####.exr").save(folder / "arrays.json")


def test_curves_profiles_cuts_and_repeats_are_frozen_and_paths_are_remapped(tmp_path, twinshutter, monkeypatch):
    old, new = tmp_path / "workstation", tmp_path / "farm"
    frames = [square_at(time) for time in (0, 1, 2, 2, 4, 5)] + [
        np.roll(texture(7, 96, 128), 3 * n, 1) ** 3 for n in range(3)
    ]
    write_plates(old / "in", frames)
    write_plates(old / "matte", (square_mask(n)[..., None] for n in range(9)))
    monkeypatch.chdir(old)
    Path("ramp.csv").write_text("1,1\n9,0.5\n")
    twinshutter("inspect", "in", "--save-profile", "camera.json")
    flags = [
        "--speed-curve",
        "ramp.csv",
        "--profile",
        "camera.json",
        "--matte",
        "matte",
        "--repeats",
        "replace",
        "--extras",
        "vectors",
        "--memory",
        "9G",
    ]
    wanted = retimed("in", tmp_path, *flags)
    assert twinshutter("retime", "in", "out/out.#.exr", *flags, "--save-job", "shot.json")[0] == 0
    stored = json.loads(Path("shot.json").read_text())
    assert (stored["cuts"], stored["repeats"]) == ([7], [4])

    monkeypatch.chdir(tmp_path)
    old.rename(new)
    for name in "ramp.csv", "camera.json":
        (new / name).unlink()
    assert twinshutter("retime", new / "shot.json")[0] == 3
    assert twinshutter("retime", new / "shot.json", "--remap", tmp_path / "work", "/no", "--remap", old, new)[0] == 0
    assert_same_frames(frames_in(new / "out"), wanted)


def test_a_profile_still_decides_how_integers_are_decoded(tmp_path, twinshutter):
    (tmp_path / "in").mkdir()
    for number, frame in enumerate(plates("rows", 3), 1):
        write_codes(tmp_path / f"in/plate.{number}.tif", np.uint16(frame * 65535))
    twinshutter("inspect", tmp_path / "in", "--layout", "rows", "--save-profile", tmp_path / "camera.json")
    flags = "--speed", "0.5", "--profile", tmp_path / "camera.json"
    twinshutter("retime", tmp_path / "in", tmp_path / "out/out.#.exr", *flags, "--save-job", tmp_path / "shot.json")
    Job.load(tmp_path / "shot.json").run()
    assert_same_frames(frames_in(tmp_path / "out"), retimed(tmp_path / "in", tmp_path, *flags))


@pytest.mark.parametrize(
    ("path", "mapped"),
    [
        (r"P:\Show\Plates\a.####.exr", "/mnt/show/Plates/a.####.exr"),
        ("p:/SHOW/a.mov", "/mnt/show/a.mov"),
        (r"\\server\share\a.mov", "/net/a.mov"),
        ("/Volumes/show/fast/a.mov", "/ssd/a.mov"),
        ("/Volumes/shows/a.mov", "/Volumes/shows/a.mov"),
    ],
)
def test_the_longest_whole_folder_is_remapped(path, mapped):
    folders = {r"P:\show": "/mnt/show", r"\\server\share": "/net", "/Volumes/show": "/x", "/Volumes/show/fast/": "/ssd"}
    assert JobFile.remapped_path(path, folders) == mapped


def test_every_setting_comes_back_from_its_text():
    settings = Settings(
        speed="-1/3", frames="5,1-3", input_range="-5-9", cuts="auto,4", phase=1, extras="vectors,stmaps", reverse=True
    )
    settings = replace(
        settings,
        white_balance="2.1,1,1.5",
        raw_size="8x6",
        channel_rules="a*=data,b=picked",
        memory="1.5GiB",
        frames="1-3,5",
    )
    texts = {s.name: s.text(value) for s in TABLE if (value := getattr(settings, s.name)) is not None}
    assert Settings(**texts) == settings


def test_a_job_as_an_editor_saves_it_is_the_same(job):
    clean = JobFile.read(job)
    document = json.loads(job.read_text())
    document["settings"] |= {"shutter": 0, "quality": "Normal ", "reverse": False, "ratio": None}
    job.write_bytes(
        b"\xef\xbb\xbf\r\n" + json.dumps(document, indent="\t", ensure_ascii=False).replace("\n", "\r\n").encode()
    )
    assert JobFile.read(job) == clean


def test_a_job_of_the_first_release_opens(tmp_path):
    write_plates(tmp_path / "in", plates("columns"))
    job = Job.load(Path(__file__).with_name("version-1.json"), {"/show": str(tmp_path)}, frames=4)
    assert (job.retimer.sensor.ratio, job.retimer.settings.shutter) == (4, 90)
    assert [planned.source_time for planned in job.plan()] == [3.4375]


@pytest.mark.parametrize(
    ("entries", "flags", "code", "cause"),
    [
        ({"version": 2}, [], 3, "version 2"),
        ({"weights_hash": "0" * 32}, [], 3, "other weights"),
        ({"settings": {"sped": "1"}}, [], 3, "'sped'"),
        ({"cut": [3]}, [], 3, "'cut'"),
        ({"canvas": [0, 0, 99999, 99999]}, [], 3, "limit"),
        ({}, ["--speed", "2"], 2, "decides --speed"),
    ],
)
def test_what_cannot_be_rendered_as_frozen_is_refused(job, folder, twinshutter, entries, flags, code, cause):
    edit(job, **entries)
    found, _, [line] = twinshutter("retime", job, *flags)
    assert (found, cause in line) == (code, True)
    assert not (folder / "out").exists()


def test_a_job_never_replaces_another_file_and_brings_its_colour_config(folder, twinshutter, monkeypatch):
    source = write_plates(folder / "in", plates("plain", 2))
    (folder / "notes.json").write_text("{}")
    assert twinshutter("retime", source, folder / "o.#.exr", "--save-job", folder / "notes.json")[0] == 4
    monkeypatch.setenv("OCIO", "ocio://cg-config-latest")
    twinshutter("retime", source, folder / "o.#.exr", "--save-job", folder / "shot.json")
    monkeypatch.setenv("OCIO", "/the/workers/own.ocio")
    Job.load(folder / "shot.json")
    assert os.environ["OCIO"] == "ocio://cg-config-latest"


def test_a_renumbered_source_keeps_its_other_footage_in_step(tmp_path):
    matte = write_plates(tmp_path / "matte", (square_mask(n)[..., None] for n in range(8)))
    wanted = retimed(plates("plain"), tmp_path, "--speed", "0.5", "--matte", matte, "--cuts", "4")
    shutil.rmtree(tmp_path / "reference")
    found = retimed(
        tmp_path / "in", tmp_path, "--speed", "0.5", "--matte", matte, "--cuts", "1004", "--first-frame", "1001"
    )
    assert_same_frames(found, {number + 1000: pixels for number, pixels in wanted.items()})
