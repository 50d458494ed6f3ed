"""Sets Twinshutter up in .venv, compiles it, and runs the demo or the checks.

python build.py demo [FLAGS]     FLAGS go to `twinshutter demo`
python build.py test [FLAGS]     ruff, mypy and pytest; FLAGS go to pytest
python build.py install          the set-up alone, with the developers' tools
python build.py studio FOLDER    a self-contained install there, with the plug-in and the Nuke node
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 11)
CHECKS = (("ruff", "check"), ("ruff", "format", "--check"), ("mypy",))


def run(*command: object, folder: Path = ROOT) -> None:
    code = subprocess.run([str(word) for word in command], cwd=folder, check=False).returncode
    if code:
        sys.exit(code)


def require_compiler() -> None:
    if os.name == "nt":
        return  # CMake finds Visual Studio without its being on PATH, and says so if it cannot
    chosen = os.environ.get("CXX", "").split()[:1]
    if not any(map(shutil.which, chosen or ("c++", "g++", "clang++"))):
        remedy = "xcode-select --install" if sys.platform == "darwin" else "sudo apt install g++"
        sys.exit(f"No C++ compiler was found. Install one (for example, `{remedy}`), or set CXX to its path.")


def fingerprint() -> str:
    """Of everything that an editable install does not pick up by itself."""
    files = [ROOT / name for name in ("pyproject.toml", "constraints.txt", "CMakeLists.txt")]
    engine = ROOT / "engine/twinshutter"
    files += [engine / name for name in ("render/settings.py", "version.py")]
    for folder in (*(ROOT / name for name in ("cmake", "csrc", "ofx_bridge", "plugin_nuke")), engine / "hosts"):
        files += sorted(path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return hashlib.sha256(
        b"\0".join(os.fsencode(path) + path.read_bytes() for path in files if path.exists())
    ).hexdigest()


def install(for_development: bool) -> None:
    stamps = [VENV / "twinshutter-dev.stamp", VENV / "twinshutter.stamp"]
    current = fingerprint()
    enough = stamps[:1] if for_development else stamps
    if PYTHON.exists() and any(stamp.exists() and stamp.read_text() == current for stamp in enough):
        return
    require_compiler()
    print("Installing the dependencies and compiling the kernels...", flush=True)
    for stamp in stamps:
        stamp.unlink(missing_ok=True)
    if not (PYTHON.exists() and shutil.which("pip", path=PYTHON.parent)):
        run(sys.executable, "-m", "venv", VENV)
    pip = (PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--constraint", "constraints.txt")
    project = ".[dev]" if for_development else "."
    run(*pip, "--config-settings", "cmake.define.TWINSHUTTER_WERROR=ON", "--editable", project)
    enough[-1].write_text(current)


def install_for_studio(folder: Path) -> None:
    """rez builds its package with this."""
    require_compiler()
    python = folder / "engine" / PYTHON.relative_to(VENV)
    run(sys.executable, "-m", "venv", folder / "engine")
    run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", ".")
    run(python, "-m", "twinshutter", "install", "--folder", folder / "hosts")
    (folder / "bin").mkdir(exist_ok=True)
    for command in python.parent.glob("twinshutter*"):  # alone, so that its Python stays off the path
        shutil.copy(command, folder / "bin")


def main() -> None:
    command, *flags = sys.argv[1:] or [""]
    if command not in ("demo", "test", "install", "studio") or (command == "studio" and len(flags) != 1):
        print(__doc__)
        sys.exit(0 if command in ("-h", "--help") else 2)
    if sys.version_info[:2] < OLDEST_PYTHON:
        sys.exit("Twinshutter needs Python {}.{} or newer. Run this script with one.".format(*OLDEST_PYTHON))
    if command == "studio":
        install_for_studio(Path(flags[0]).absolute())
        return
    install(for_development=command != "demo")
    if command == "demo":
        run(PYTHON, "-m", "twinshutter", "demo", *flags, folder=Path.cwd())
    elif command == "test":
        for check in (*CHECKS, ("pytest", *flags)):
            run(PYTHON, "-m", *check)


if __name__ == "__main__":
    main()
