import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(os.name == "nt", reason="CMake looks for the compiler there")
def test_a_missing_compiler_gets_a_remedy_before_any_set_up(tmp_path):
    for name in ("build.py", "pyproject.toml", "constraints.txt", "CMakeLists.txt"):
        shutil.copy(Path(__file__).parents[1] / name, tmp_path)
    environment = {**os.environ, "PATH": str(tmp_path), "CXX": ""}
    done = subprocess.run(
        [sys.executable, tmp_path / "build.py", "demo"], env=environment, capture_output=True, text=True
    )
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert "C++ compiler" in line
    assert not (tmp_path / ".venv").exists()
