"""The installed Nuke node, against a fake `nuke` and the real engine."""

import ast
import importlib
import json
import runpy
import shutil
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from footage import named, square_at, square_mask, write_layers, write_plates
from takes import assert_same_frames, frames_in, plates, retimed
from twinshutter import Job
from twinshutter.hosts.installation import Installation, packaged
from twinshutter.hosts.parameters import PARAMETERS

pytest.importorskip("tkinter", reason="the fake evaluates knobs with TCL")
SOURCE = Path(__file__).parents[2] / "plugin_nuke"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    installation = Installation.of(tmp_path_factory.mktemp("studio"))
    installation.install()
    shutil.copytree(SOURCE, installation.node, dirs_exist_ok=True)
    return installation.node


@pytest.fixture
def nuke(installed, monkeypatch):
    for folder in Path(__file__).parent, installed:
        monkeypatch.syspath_prepend(folder)
    for name in [name for name in sys.modules if name.startswith(("twinshutter_nuke", "fake_nuke"))]:
        monkeypatch.delitem(sys.modules, name)
    fake = importlib.import_module("fake_nuke")
    fake.KNOBS["OFXorg.twinshutter.Retime_v1"] = {name: row.default for name, row in PARAMETERS.items()}
    monkeypatch.setitem(sys.modules, "nuke", fake)
    monkeypatch.setenv("PYTHONHOME", "/nuke")  # which would stop the engine
    return fake


@pytest.fixture
def tool(nuke):
    return importlib.import_module("twinshutter_nuke")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "é [exit] $x 5% 'q' \"r\""


def read_of(nuke, path, first=1, last=8):
    read = nuke.nodes.Read()
    for name, value in {
        "file": sys.modules["twinshutter_nuke.knobs"].literal(str(path)),
        "first": first,
        "last": last,
    }.items():
        read[name].setValue(value)
    return read


def node_after(tool, source, output, frames=(1, 15)):
    node = tool.create()
    node.setInput(0, source)
    node.range = frames
    node["bake_file"].setValue(tool.knobs.literal(str(output / "out.####.exr")))
    return node


def test_the_code_suits_python_39_and_needs_only_the_standard_library():
    for path in SOURCE.rglob("*.py"):
        tree = ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 9))
        imports = [
            node.module if isinstance(node, ast.ImportFrom) else node.names[0].name
            for node in ast.walk(tree)
            if isinstance(node, ast.Import | ast.ImportFrom)
        ]
        assert {name.partition(".")[0] for name in imports} <= {*sys.stdlib_module_names, "nuke", "twinshutter_nuke"}
    assert (packaged("plugin_nuke") / "menu.py").exists()


def test_the_time_menu_makes_a_node_with_kronos_knobs_and_every_setting(nuke, installed):
    runpy.run_path(str(installed / "menu.py"))
    exec(nuke.commands["Time", "Twinshutter"])
    [node] = nuke.root().children
    assert nuke.thisGroup() is nuke.root()
    assert {"timing2", "timingOutputSpeed", "timingInputSpeed", "timingFrame2", "interpolation"} < node.knobs().keys()
    linked = {node[name].name for name in node.knobs() if node[name].node is node.node("Retime")}
    assert PARAMETERS.keys() - linked == {"plate", "plate_offset", "format_width", "format_height", "ignored_inputs"}


def test_no_layer_reaches_the_output_except_through_the_plugin_or_its_stmaps(nuke, tool):
    node = tool.create()

    def routes(inner):
        above = [route for source in inner.sources.values() for route in routes(source)]
        return [[inner, *route] for route in above or [[]]]

    for route in routes(node.node("Output")):
        if route[-1].name() == "Source":
            kinds = [inner.Class() for inner in route[-3:-1]]
            assert kinds in (["OFXorg.twinshutter.Retime_v1", "Remove"], ["STMap", "TimeWarp"])
    assert (node.node("Beauty")["operation"].value(), node.node("Beauty")["channels"].value()) == ("keep", "rgba")
    assert node["other_layers"].value() == 0

    node["timingOutputSpeed"].fromScript("{curve L x1 1 x5 0}")
    node["cuts"].setValue(r"auto,\[3\]")
    for name in "Maps", "Weight", "Frames":
        assert node.node(name)["speed_curve"].getValueAt(1) == 1
        assert node.node(name)["cuts"].evaluate() == "auto,[3]"


def test_the_plate_and_its_offset_follow_the_read_without_any_callback(nuke, tool, folder):
    read = read_of(nuke, folder / "plate.####.exr")
    grade = nuke.nodes.Grade()
    grade.setInput(0, read)
    node = node_after(tool, grade, folder)
    plugin = node.node("Retime")
    assert plugin["plate"].evaluate() == ""
    assert plugin["ignored_inputs"].getValue() == 0b1110
    node["read_files"].setValue(True)
    node.setInput(2, read)
    read.offset = 1000
    assert (plugin["plate"].evaluate(), plugin["plate_offset"].evaluate()) == (str(folder / "plate.####.exr"), "-1000")
    assert plugin["ignored_inputs"].getValue() == 0b1010
    read["file"].setValue("v2/plate.####.exr")
    nuke.root()["project_directory"].setValue("/show")
    assert plugin["plate"].evaluate() == "/show/v2/plate.####.exr"


def test_a_bake_has_every_layer_and_comes_back_as_a_read(nuke, tool, folder):
    folder.mkdir()
    source = write_layers(
        folder / "plate", (named("", "RGB", square_at(n)) | {"Z": np.float32(9 - 7 * square_mask(n))} for n in range(8))
    )
    write_plates(folder / "matte", (square_mask(n)[..., None] for n in range(8)))
    plate, matte, dot = (
        read_of(nuke, f"{source}/layers.####.exr"),
        read_of(nuke, folder / "matte/plate.####.exr"),
        nuke.nodes.Dot(),
    )
    plate.offset = matte.offset = 1000
    dot.setInput(0, plate)
    node = node_after(tool, dot, folder / "out", (1001, 1020))
    node.setInput(2, matte)
    node["timingOutputSpeed"].fromScript("{curve L x1001 1 x1007 0.25}")

    read = tool.bake(node)
    wanted = retimed(source, folder, "--speed-curve", "{curve L x1 1 x7 0.25}", "--matte", folder / "matte")
    assert_same_frames(frames_in(folder / "out"), {number + 1000: pixels for number, pixels in wanted.items()})
    assert read["file"].evaluate() == str(folder / "out/out.%04d.exr")
    assert (read.firstFrame(), read.lastFrame(), read.level) == (1001, 1020, nuke.root())
    assert nuke.tasks[0] == list(range(5, 101, 5))


def finish_background_work():
    for thread in threading.enumerate():
        if thread.name == "Twinshutter bake":
            thread.join()


def test_with_an_interface_a_bake_runs_in_the_background_and_can_be_cancelled(nuke, tool, folder):
    nuke.GUI, nuke.root().cancel_at = True, 2
    node = node_after(tool, read_of(nuke, write_plates(folder / "in", plates("plain"))), folder / "out", (1, 7000))
    node["timingOutputSpeed"].setValue(0.001)
    exec(node["bake"].value().replace("nuke.thisNode()", "node"))
    finish_background_work()
    assert 2 <= len(frames_in(folder / "out")) < 7000
    assert nuke.main_thread.empty()

    nuke.root().cancel_at, node.range = None, (1, 3)
    assert tool.bake(node) is None
    finish_background_work()
    assert nuke.main_thread.get_nowait()().Class() == "Read"


def test_an_exported_job_is_the_command_lines(nuke, tool, folder, twinshutter):
    source = write_plates(folder / "in", plates("columns"))
    node = node_after(tool, read_of(nuke, f"{source}/plate.####.exr"), folder / "out")
    node["job_file"].setValue(tool.knobs.literal(str(folder / "node.json")))
    node["plate_shutter"].setValue(120)
    tool.press("export", node)
    flags = "--speed 0.5 --plate-shutter 120 --past-ends hold --first-frame 1 --input-range 1-8 --frames 1-15"
    twinshutter("retime", source, folder / "out/out.####.exr", *flags.split(), "--save-job", folder / "typed.json")
    assert json.loads((folder / "node.json").read_text()) == json.loads((folder / "typed.json").read_text())
    assert len(Job.load(folder / "node.json").run()) == 15


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda node, nuke: node["bake_file"].setValue(""), "Bake to"),
        (lambda node, nuke: node.setInput(0, nuke.nodes.Grade()), "straight from a Read"),
        (lambda node, nuke: node["cuts"].setValue("<b>"), "\"Cuts\" '&lt;b&gt;'"),
        (lambda node, nuke: node["bake_file"].setValue(node.input(0)["file"].value()), "never overwritten"),
    ],
)
def test_a_button_that_cannot_work_says_why(nuke, tool, folder, spoil, cause):
    node = node_after(tool, read_of(nuke, write_plates(folder, plates("plain")) + "/plate.####.exr"), folder / "out")
    spoil(node, nuke)
    tool.press("bake", node)
    assert cause in nuke.messages[0]


def test_a_kronos_is_converted_in_its_place(nuke, tool):
    read, kronos, after = nuke.nodes.Read(), nuke.nodes.Kronos(), nuke.nodes.Grade()
    kronos.setInput(0, read)
    after.setInput(1, kronos)
    for name, value in {
        "timing2": "Input Speed",
        "interpolation": "Blend",
        "shutterSamples": 4,
        "shutterTime": 0.5,
    }.items():
        kronos[name].setValue(value)
    kronos["timingInputSpeed"].fromScript("{curve L x1 1 x9 0.2}")
    kronos.setSelected(True)
    tool.press("convert", None)
    node = after.input(1)
    assert (node.Class(), node.input(0)) == ("Group", read)
    assert [node[name].value() for name in ("timing2", "interpolation", "shutter", "input_range")] == [
        1,
        1,
        180,
        "1-100",
    ]
    assert node["timingInputSpeed"].getValueAt(5) == pytest.approx(0.6)


def test_a_timewarps_expression_becomes_keys_on_the_node_whose_button_is_pressed(nuke, tool):
    node, warp = tool.create(), nuke.nodes.TimeWarp()
    tool.press("convert", node)
    assert "Select one" in nuke.messages.pop()
    warp["lookup"].setExpression("20 - frame / 2.0")
    warp.setSelected(True)
    tool.press("convert", node)
    assert (node["timing2"].value(), node["timingFrame2"].getValueAt(7)) == (2, 16.5)
    assert not node["timingFrame2"].hasExpression()


def test_without_the_plugin_nothing_is_left_half_made(nuke, tool):
    del nuke.KNOBS["OFXorg.twinshutter.Retime_v1"]
    with pytest.raises(tool.NodeError, match="twinshutter doctor"):
        tool.create()
    assert (nuke.root().children, nuke.thisGroup()) == ([], nuke.root())
