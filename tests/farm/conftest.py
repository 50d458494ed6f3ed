import os
import sys
from pathlib import Path

import pytest

from footage import write_plates
from takes import plates, retimed

TIMING = "--speed-curve", "{curve L x1 1 x7 0.25}"  # 20 frames


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "é [a] $HOME 5% it's #IFRAME# {{Param.Job}};&"


@pytest.fixture(scope="session")
def single_run(tmp_path_factory):
    return retimed(plates("columns"), tmp_path_factory.mktemp("single"), *TIMING)


@pytest.fixture
def job(folder, twinshutter, monkeypatch):
    """A job file, whose frames go to `folder`/out."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    source = write_plates(folder / "in", plates("columns"))
    assert (
        twinshutter("retime", source, folder / "out/out.####.exr", *TIMING, "--save-job", folder / "shot.json")[0] == 0
    )
    return folder / "shot.json"
