import os
import runpy
import sys
from types import SimpleNamespace

import pytest

from driver import PROFILES, Host
from takes import plates
from twinshutter.cli.main import run


@pytest.fixture
def home(tmp_path, monkeypatch):
    folder = tmp_path / "José's [home] $x"
    (folder / ".nuke").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("OFX_PLUGIN_PATH", "/studio/ofx")
    monkeypatch.delenv("TWINSHUTTER_PYTHON", raising=False)
    return folder


def test_a_users_install_works_and_is_undone(home, program, monkeypatch, capsys):
    startup = home / ".nuke/init.py"
    startup.write_bytes(own := b"# caf\xc3\xa9\r\nmine = 1\r\n")
    assert run(["install"]) == run(["install"]) == 0

    added = []
    monkeypatch.setitem(sys.modules, "nuke", SimpleNamespace(pluginAddPath=added.append))
    assert runpy.run_path(str(startup))["mine"] == 1
    [node_folder] = added
    runpy.run_path(f"{node_folder}/init.py")
    assert os.environ["OFX_PLUGIN_PATH"] == f"/studio/ofx:{home}/.nuke/twinshutter"
    plugin = next(home.rglob("Twinshutter.ofx.bundle/Contents/*/Twinshutter.ofx"))
    with Host(program, PROFILES["nuke"], plugin, {"TWINSHUTTER_PYTHON": ""}) as host:
        assert host.new_node().connect(plates("plain")).render(2).picture.any()

    capsys.readouterr()
    assert run(["doctor"]) == 0
    verdicts = {line.split()[1]: line.split()[0] for line in capsys.readouterr().out.splitlines()}
    assert {verdicts[name] for name in ("engine", "weights", "plug-in", "nuke")} == {"ok"}
    assert run(["install", "--undo"]) == 0
    assert [path.name for path in startup.parent.iterdir()] == ["init.py"]
    assert startup.read_bytes() == own


def test_the_doctor_finds_a_stale_bundle_and_a_lost_engine(home, capsys):
    studio = home / "studio"
    assert run(["install", "--folder", str(studio)]) == 0
    assert not any((home / ".nuke").iterdir())
    next(studio.rglob("*.ofx")).write_bytes(b"older")
    next(studio.rglob("twinshutter_nuke/engine.txt")).write_text("/nowhere/python\n")
    assert run(["doctor", "--folder", str(studio)]) == 3
    failed = [line for line in capsys.readouterr().out.splitlines() if line.startswith("FAILED")]
    assert [line.split()[1] for line in failed] == ["plug-in", "nuke"]
    assert all("twinshutter install" in line for line in failed)


@pytest.mark.parametrize("flags", [[], ["--undo"]])
def test_a_folder_that_is_not_ours_is_left_alone(home, flags):
    (theirs := home / "TwinshutterNuke/notes.txt").parent.mkdir()
    theirs.write_text("mine")
    assert run(["install", "--folder", str(home), *flags]) == 4
    assert theirs.read_text() == "mine"
