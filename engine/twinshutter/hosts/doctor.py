"""Tries each part of an installation."""

import ctypes
import os
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from twinshutter.errors import InputError, TwinshutterError, UsageError, explained
from twinshutter.hosts.installation import BUNDLE, Installation, packaged, standard_plugin_folder
from twinshutter.hosts.parameters import IDENTIFIER, WITHHELD_VARIABLES
from twinshutter.machine import usable_cores, usable_memory
from twinshutter.models.presets import NAMES
from twinshutter.models.running import load_networks
from twinshutter.models.storage import digest_of, weight_files
from twinshutter.render.device import find_device
from twinshutter.render.device_trial import Trial
from twinshutter.version import __version__

_AGAIN = "Run `twinshutter install` again."


class _AbsentError(TwinshutterError):
    """Of something that a user may well do without."""


class _Plugin(ctypes.Structure):
    _fields_ = (("api", ctypes.c_char_p), ("api_version", ctypes.c_int), ("identifier", ctypes.c_char_p))


def findings(folder: Path | None) -> Iterator[tuple[str, str, str]]:
    """For each check: its name; ok, absent or FAILED; and what was found."""
    installation = Installation.of(folder)
    checks: dict[str, Callable[[], str]] = {
        "weights": _weights,
        "engine": _engine,
        **{name: partial(_device, name) for name in ("opencl", "cuda", "mps")},
        "plug-in": lambda: _plugin(installation),
        "nuke": lambda: _part(installation, installation.node, packaged("plugin_nuke")),
    }
    for name, check in checks.items():
        try:
            yield name, "ok", check()
        except Exception as error:
            yield name, "absent" if isinstance(error, _AbsentError) else "FAILED", str(explained(error))


def _weights() -> str:
    files = weight_files(NAMES, None)
    return f"{len(load_networks(files))} networks, with the hash {digest_of(files)}"


def _engine() -> str:
    return f"{__version__}, with {usable_cores()} cores and {usable_memory() / 1e9:.0f} GB, {_tried('auto')}"


def _tried(name: str) -> str:
    device = find_device(name, with_networks=True)
    Trial(with_networks=True, size=(96, 128)).seconds_on(device.kernels, device.networks, runs=1)
    return f"retimes on {device.description}"


def _device(name: str) -> str:
    try:
        find_device(name, with_networks=True)
    except UsageError as error:
        raise _AbsentError(str(error)) from error
    return _tried(name)


def _plugin(installation: Installation) -> str:
    original = packaged("ofx_bridge") / BUNDLE
    library = ctypes.CDLL(str(next(original.rglob("*.ofx"))))
    library.OfxGetPlugin.restype = ctypes.POINTER(_Plugin)
    if library.OfxGetPlugin(0).contents.identifier != IDENTIFIER.encode():
        raise InputError(f"{original} is not our plug-in. Install the package again.")
    found = _part(installation, installation.bundle, original)
    searched = [
        standard_plugin_folder(),
        *map(Path, filter(None, os.environ.get("OFX_PLUGIN_PATH", "").split(os.pathsep))),
    ]
    visible = any(installation.folder.is_relative_to(folder) for folder in searched)
    return found + "; only Nuke finds it, unless its folder is on OFX_PLUGIN_PATH" * (not visible)


def _part(installation: Installation, part: Path, original: Path) -> str:
    """Whether it is this release's, and its engine starts as a host would start it."""
    if not part.exists():
        raise _AbsentError(f"{part} is not there. `twinshutter install` sets it up.")
    for path in original.rglob("*"):
        copy = part / path.relative_to(original)
        if (
            path.is_file()
            and "__pycache__" not in path.parts
            and not (copy.exists() and copy.read_bytes() == path.read_bytes())
        ):
            raise InputError(f"{copy} is missing, or of another release. {_AGAIN}")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(WITHHELD_VARIABLES)}
    try:
        python = (
            os.environ.get("TWINSHUTTER_PYTHON") or os.fsdecode(installation.engine_files[part].read_bytes()).strip()
        )
        command = [
            python,
            "-P",
            "-c",
            "import twinshutter.bridge.actions, twinshutter.version as v; print(v.__version__)",
        ]
        version = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError) as error:
        raise InputError(f"The engine of {part} does not start without PYTHONPATH. {_AGAIN}") from error
    if version != __version__:
        raise InputError(f"{part} starts release {version} in {python}. {_AGAIN}")
    return f"{part}, with {python}"
