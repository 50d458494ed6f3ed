"""The host outlives whatever the engine does, and the engine never outlives the host."""

import sys
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from driver import PROFILES, Host
from takes import plates
from twinshutter.hosts.protocol import PROTOCOL, encoded, packed

NUKE = PROFILES["nuke"]
LARGE = [np.tile(frame, (6, 6, 1)) for frame in plates("plain", 4)]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def fake_engine(folder, output: bytes):
    """It greets and answers with `output`, and then only listens."""
    script = folder / "engine"
    script.write_text(f"#!{sys.executable}\nimport os\nos.write(3, {output!r})\nwhile os.read(3, 1 << 16): pass\n")
    script.chmod(0o755)
    return {"TWINSHUTTER_PYTHON": str(script), "TWINSHUTTER_TIMEOUT": "1"}


def test_describing_starts_nothing_and_an_absent_engine_names_the_remedy(program, tmp_path):
    with Host(program, NUKE, environment={"TWINSHUTTER_PYTHON": str(tmp_path / "python")}) as host:
        node = host.new_node().connect(plates("plain"))
        host.command("preferences", node.name)
        assert not host.engines
        [message] = node.render(2).texts["message"]
        assert str(tmp_path / "python") in message
        assert "twinshutter install" in message
        (tmp_path / "python").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
        (tmp_path / "python").chmod(0o755)
        assert node.render(2).picture.any()


@pytest.mark.parametrize("harm", ["kill", "suspend"])
def test_an_engine_that_dies_or_hangs_in_a_render_is_started_again(program, harm):
    with Host(program, NUKE, environment={"TWINSHUTTER_TIMEOUT": "2"}) as host:
        node = host.new_node().connect(LARGE).set(shutter=720)
        node.domain()
        [engine] = host.engines
        idle = engine.cpu_times().user

        def harm_once_busy():
            wait_until(lambda: engine.cpu_times().user > idle + 0.1)
            getattr(engine, harm)()

        threading.Thread(target=harm_once_busy).start()
        [message] = node.render(4).texts["message"]
        assert ("hung" if harm == "suspend" else "stopped,") in message
        assert "twinshutter doctor" in message
        assert not engine.is_running()
        assert node.set(shutter=0).render(4).picture.any()


def test_an_aborted_render_spoils_no_other(program):
    with Host(program, NUKE) as host:
        node, other = (host.new_node().connect(LARGE) for _ in range(2))
        for seconds in 0, 0.002, 0.01, 0.05, 0.1:
            reply = node.render(4, abort_after=seconds)
            assert not reply.texts["message"] + reply.texts["failed"]
            assert seconds or np.ptp(reply.picture) == 0
        found = node.render(4).picture
        np.testing.assert_array_equal(found, other.set(threads=1).render(4).picture)


@pytest.mark.parametrize("ending", ["terminate", "kill", "unload"])
def test_nothing_is_left_when_the_host_ends(program, ending):
    with Host(program, NUKE, environment={"PYTHONHOME": "/nowhere", "PYTHONPATH": "/nowhere"}) as host:
        host.new_node().connect(plates("plain")).render(2).picture.any()
        [engine] = host.engines
        assert not engine.net_connections()
        assert not {"PYTHONHOME", "PYTHONPATH"} & engine.environ().keys()
        shared = [
            region.path
            for region in engine.memory_maps()
            if "twinshutter (deleted)" in region.path or "memfd" in region.path
        ]
        assert shared
        assert not any(Path(path).exists() for path in shared)
        if ending != "unload":
            getattr(host.process, ending)()
    wait_until(lambda: not engine.is_running() or engine.status() == psutil.STATUS_ZOMBIE)


HELLO = encoded(0, ["hello", PROTOCOL])


def to_every_request(*fields):
    return HELLO + b"".join(encoded(number, fields) for number in range(1, 9))


@pytest.mark.parametrize(
    "output",
    [
        encoded(0, ["hello", "0"]),
        b"Traceback (most recent call last):",
        HELLO + np.random.default_rng(0).bytes(999),
        HELLO + b"\x08\0\0\0\1\0\0\0\xff\xff\xff\x7fabcd",
        to_every_request("copy"),
        to_every_request("sample", "plate", packed([0, 1, 5])),
        to_every_request("sample", "speed_curve", packed([0, 1, 1e18])),
        to_every_request("fetch", "Nothing", b"123"),
        to_every_request("error"),
    ],
    ids=lambda output: f"{len(output)} bytes",
)
def test_nonsense_from_the_engine_is_only_an_error(program, tmp_path, output):
    with Host(program, PROFILES["natron"], environment=fake_engine(tmp_path, output)) as host:
        reply = host.new_node().connect(plates("plain", 2)).press("analyse")
    assert "twinshutter" in reply.texts["message"][0]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"cuts": "100%s%n"}, "\"Cuts\" '100%s%n' is not valid"),
        ({"ratio": 4, "layout": "none"}, '"Layout" none has one exposure'),
        ({"speed_curve": float("nan")}, '"Output speed" is not a number'),
        ({"calibration": "twinshutter1-e30="}, None),
        ({"calibration": "nonsense"}, "Press Analyse"),
        ({"plate": "/nowhere/plate.####.exr"}, "/nowhere"),
        ({"past_ends": "error", "speed_curve": 9}, "holds times 1 to 8"),
    ],
)
def test_a_bad_parameter_is_named_and_the_error_clears(hosts, values, cause):
    node = hosts("nuke").new_node().connect(plates("plain")).set(**values)
    messages = node.render(2).texts["message"]
    assert cause in messages[0] if cause else not messages
    node.set(cuts="auto", ratio=0, speed_curve=0.5, calibration="", plate="")
    assert node.render(2).picture.any()
