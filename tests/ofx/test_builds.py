"""The plug-in's binary: its interface, and other builds of it."""

import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from driver import PROFILES, BreachError, Host, build_host, packaged_plugin
from takes import plates, with_alpha

ROOT = Path(__file__).parents[2]
CHECK_ABI = ROOT.parent / "shared/ofx/check_abi.py"
MINGW = shutil.which("x86_64-w64-mingw32-g++-posix")

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's tools")


def output_of(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout


def build_plugin(folder, *options, source=ROOT / "ofx_bridge"):
    output_of(
        "cmake",
        "-S",
        source,
        "-B",
        folder,
        "-DTWINSHUTTER_WERROR=ON",
        f"-DPython_EXECUTABLE={sys.executable}",
        *options,
    )
    output_of("cmake", "--build", folder, "-j2")
    return folder / "Twinshutter.ofx"


def test_it_exports_only_the_entry_points_and_links_neither_python_nor_torch():
    symbols = output_of("nm", "-D", "--defined-only", "--format=just-symbols", packaged_plugin()).split()
    assert symbols == ["OfxGetNumberOfPlugins", "OfxGetPlugin"]
    needed = [line for line in output_of("readelf", "-d", packaged_plugin()).lower().splitlines() if "needed" in line]
    assert needed
    assert not any(name in line for line in needed for name in ("python", "torch"))


@pytest.mark.skipif(not CHECK_ABI.exists(), reason="needs the official interface")
def test_our_declarations_are_the_official_ones():
    assert output_of(sys.executable, CHECK_ABI, ROOT / "ofx_bridge/ofx_abi.h").endswith(" 0 differ\n")


@pytest.mark.skipif(not MINGW, reason="needs mingw-w64")
def test_it_builds_for_windows(tmp_path):
    plugin = build_plugin(tmp_path, "-DCMAKE_SYSTEM_NAME=Windows", f"-DCMAKE_CXX_COMPILER={MINGW}")
    table = output_of("x86_64-w64-mingw32-objdump", "-p", plugin).partition("[Ordinal/Name Pointer] Table")[2]
    assert [line.split()[-1] for line in table.strip("\n").partition("\n\n")[0].splitlines()] == [
        "OfxGetNumberOfPlugins",
        "OfxGetPlugin",
    ]


@pytest.mark.parametrize("sanitizer", ["address,undefined", "thread"])
def test_it_is_clean_under_a_sanitizer(tmp_path, sanitizer):
    flags = f"-fsanitize={sanitizer}", "-fno-sanitize-recover=all"
    plugin, program = build_plugin(tmp_path, f"-DCMAKE_CXX_FLAGS={' '.join(flags)}"), build_host(tmp_path, *flags)
    large = [with_alpha(frame).repeat(5, 0).repeat(5, 1) for frame in plates("plain", 4)]  # copied by several threads
    with Host(program, PROFILES["vegas"], plugin) as host:  # which fails if the sanitizer's exit code says so
        nodes = [host.new_node().connect(frames).set(quality="draft") for frames in (large, plates("rows"))]
        jobs = [(node, time) for time in (2, 3, 4) for node in nodes]
        assert len(host.render_at_once(jobs).pictures) == len(jobs)
        nodes[0].set(shutter=360).render(6, abort_after=0.02)
        nodes[1].press("analyse")
        for interrupted in lambda: host.render_at_once(jobs), lambda: nodes[1].press("analyse"):
            [engine] = host.engines
            engine.suspend()
            threading.Timer(0.3, engine.kill).start()
            reply = interrupted()
        assert "engine stopped" in reply.texts["message"][0]
        assert nodes[1].render(2).picture.any()


@pytest.mark.parametrize(
    ("file", "line", "breach"),
    [
        ("image.h", "host.effects->clipReleaseImage(properties_.handle);", "leaked an image"),
        ("plugin.cpp", "{kOfxImageEffectActionGetFramesNeeded, frames_needed},", "undeclared"),
    ],
)
def test_our_host_rejects_a_plugin_that_breaks_the_rules(program, tmp_path, file, line, breach):
    for folder in "ofx_bridge", "cmake":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "engine").symlink_to(ROOT / "engine")
    spoilt = tmp_path / "ofx_bridge" / file
    spoilt.write_text(spoilt.read_text().replace(line, ""))
    plugin = build_plugin(tmp_path / "build", "-DTWINSHUTTER_WERROR=OFF", source=tmp_path / "ofx_bridge")
    with Host(program, PROFILES["nuke"], plugin) as host, pytest.raises(BreachError, match=breach):
        host.new_node().connect(plates("plain")).render(4)
