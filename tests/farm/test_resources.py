import gc
import os
import shutil
import struct
import subprocess
import sys
import tracemalloc
from types import SimpleNamespace

import cv2
import numpy as np
import OpenImageIO as oiio
import pytest

from footage import interleaved, named, names_in, texture, write_layers, write_moving_square, write_plates
from takes import retimed
from twinshutter import InputError, Job, Retimer, Settings, UsageError, machine
from twinshutter.render import job as job_module
from twinshutter.render import memory


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/farm/task",
            {"farm/cpu.max": "150000 100000", "farm/task/cpu.max": "max 100000", "farm/task/memory.max": "999"},
        ),
        (
            "4:memory:/task\n3:cpu,cpuacct:/task",
            {"cpu,cpuacct/task/cpu.cfs_quota_us": "200", "cpu,cpuacct/task/cpu.cfs_period_us": "100"}
            | {
                "cpu,cpuacct/cpu.cfs_quota_us": "-1",
                "cpu,cpuacct/cpu.cfs_period_us": "100",
                "memory/memory.limit_in_bytes": "999",
            },
        ),
    ],
)
def test_control_groups_and_opencue_limit_the_cores_and_the_memory(tmp_path, monkeypatch, membership, files):
    for name, text in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert (machine.usable_cores(), machine.usable_memory()) == (2, 999)
    monkeypatch.setenv("CUE_THREADS", "1")
    assert Retimer(np.ones((1, 4, 4))).threads == cv2.getNumThreads() == oiio.get_int_attribute("threads") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_with_one_thread_no_library_works_on_another(tmp_path):
    write_plates(tmp_path / "in", (interleaved(np.roll(texture(1, 360, 640), 4 * n, 1)) for n in range(3)))
    script = """if True:
        import sys, threading, psutil
        from twinshutter.cli.main import main
        done, ours, spent = threading.Event(), set(), {}
        def watch():
            while not done.wait(0.01):
                spent.update({thread.id: thread.user_time for thread in psutil.Process().threads()})
                ours.update(thread.native_id for thread in threading.enumerate())
        threading.Thread(target=watch).start()
        main(sys.argv[1:])
        done.set()
        print(sum(seconds for thread, seconds in spent.copy().items() if thread not in ours))"""
    flags = [
        "--speed",
        "0.25",
        "--review",
        tmp_path / "r.mp4",
        "--output-colorspace",
        "ACEScg",
        "--colorspace",
        "lin_rec709",
    ]
    command = [sys.executable, "-c", script, "retime", tmp_path / "in", tmp_path / "o.#.exr", *flags]
    said = subprocess.run(
        command, env=os.environ | {"CUE_THREADS": "1"}, capture_output=True, text=True, check=True
    ).stdout
    assert "Wrote 9 frames" in said
    assert float(said.split()[-1]) == 0


def test_a_job_writes_only_its_output_and_opens_no_socket(job, folder, tmp_path):
    script = """if True:
        import os, sys
        def audit(event, arguments):
            writes = event == "open" and isinstance(arguments[0], str) and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            changes = writes or event == "os.mkdir"
            if event.startswith("socket.") or (changes and sys.argv[1] not in str(arguments[0])):
                print("stray", event, arguments[0])
        sys.addaudithook(audit)
        from twinshutter.cli.main import main
        main(sys.argv[2:])"""
    command = [sys.executable, "-B", "-c", script, folder / "out", "retime", job]
    said = subprocess.run(
        command, env=os.environ | {"HOME": str(tmp_path / "none")}, capture_output=True, text=True
    ).stdout
    assert "Wrote 20 frames" in said
    assert "stray" not in said
    assert not (tmp_path / "none").exists()


def test_4000_frames_take_flat_memory(tmp_path):
    source = write_plates(tmp_path / "in", (np.roll(texture(1, 16, 24), n, 1) for n in range(101)))
    job, held = (
        Job(Retimer(source, Settings(speed="1/40", quality="draft", texture="smooth")), tmp_path / "out/o.#.exr"),
        [],
    )

    def measure(report):
        if report.done in (3200, 3600, 4000):
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])
            tracemalloc.is_tracing() or tracemalloc.start()

    try:
        job.run(measure)
    finally:
        tracemalloc.stop()
    assert held[2] < held[1] + 300_000  # 400 frames' pixels are 1.8 MB


@pytest.fixture
def small_program(monkeypatch):
    """So that a small picture needs tiles."""
    monkeypatch.setattr(memory, "_PROGRAM", 0)


def test_tiles_under_a_memory_limit_are_seamless_and_pure(tmp_path, small_program):
    ground = texture(3, 420, 700) ** 2

    def scene(time):
        return np.roll(ground, (round(2 * time), round(6 * time)), (0, 1))

    ids = [np.roll(np.arange(700, dtype=np.float32) // 9 * np.ones((420, 1), np.float32), 6 * n, 1) for n in range(4)]
    source = write_layers(tmp_path / "in", (named("", "RGB", interleaved(scene(n))) | {"id": ids[n]} for n in range(4)))
    flags = "--speed", "0.5", "--plate-shutter", "1", "--extras", "stmaps"
    whole = retimed(source, tmp_path / "whole", *flags)
    tiled = retimed(source, tmp_path / "tiled", *flags, "--memory", "50M", "--report", tmp_path / "shot.html")
    retimer = Retimer(source, Settings(speed=0.5, plate_shutter=1, extras="stmaps", memory="50M"))
    assert len(retimer.footprint.tiles) >= 4
    np.testing.assert_array_equal(np.sort(retimer.frame(4).pixels), np.sort(tiled[4]))

    inner = np.s_[16:-16, 32:-32]
    errors = [np.abs(frames[4][..., :3] - scene(1.5))[inner].mean(axis=2) for frames in (whole, tiled)]
    for axis in 0, 1:
        np.testing.assert_array_less(errors[1].mean(axis), 1.15 * errors[0].mean(axis))
    assert not (retimer.frame(4).channel("id") % 1).any()
    np.testing.assert_allclose(np.median(np.abs(tiled[4] - whole[4])[..., 4:8], axis=(0, 1)), 0, atol=1e-3)
    assert names_in(tmp_path / "tiled/reference") == names_in(tmp_path / "whole/reference")


def test_what_cannot_fit_is_refused_before_work_starts(tmp_path, twinshutter, monkeypatch):
    arguments = "retime", write_moving_square(tmp_path / "in", 3), tmp_path / "out/o.#.exr", "--speed", "0.01"
    code, _, [line] = twinshutter(*arguments, "--memory", "100M")
    assert (code, "Raise --memory" in line) == (4, True)
    with monkeypatch.context() as patch:
        patch.setattr(job_module, "usable_memory", lambda: 50e6)
        code, _, [line] = twinshutter(*arguments)
    assert (code, "Pass --memory" in line) == (4, True)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1e6))
    code, _, [line] = twinshutter(*arguments)
    assert (code, "201 frames need" in line) == (4, True)
    assert names_in(tmp_path / "out") == []


def test_input_past_a_limit_is_refused_before_it_is_allocated(tmp_path):
    huge = tmp_path / "huge.1.exr"
    write_plates(tmp_path, [np.zeros((1, 1, 3))], name=huge.name)
    small = b"dataWindow\0box2i\0" + struct.pack("<5i", 16, 0, 0, 0, 0)
    huge.write_bytes(huge.read_bytes().replace(small, small[:-8] + struct.pack("<2i", 40_000, 0)))
    write_layers(tmp_path / "deep", [{f"c{n}": np.zeros((1, 1), np.float32) for n in range(1025)}])
    for first in 1, 1_000_001:
        write_plates(tmp_path / "long", [np.zeros((1, 1, 3))], first, "plate.{}.exr")
    for source in huge, tmp_path / "deep", tmp_path / "long", [np.broadcast_to(np.float32(0), (16_400, 16_400))]:
        with pytest.raises(InputError, match="limit"):
            Retimer(source)
    with pytest.raises(UsageError, match="over 1,000,000"):
        Settings(frames="1-999999999")
    with pytest.raises(InputError, match="over 1,000,000"):
        Retimer(np.ones((2, 4, 4)), Settings(frame_curve="{curve " + "1 " * 1_000_001 + "}")).frame(1)


def test_input_at_the_limits_is_taken(tmp_path):
    assert Retimer(np.ones((2, 2, 2, 1024), np.float32), Settings(quality="draft")).frame_at(1.5).pixels.shape == (
        2,
        2,
        1024,
    )
    assert Retimer([np.broadcast_to(np.float32(0), (16_384, 16_384))]).source_frames == range(1, 2)
    assert len(Settings(frames="1-1000000").frames) == 1_000_000
