"""Where the kernels and the networks run."""

import logging
import os
import platform
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import xxhash

from twinshutter.backends.backend import Backend
from twinshutter.backends.launching import CPU
from twinshutter.errors import TwinshutterError, UsageError
from twinshutter.io.atomic import atomic_write
from twinshutter.version import __version__

log = logging.getLogger("twinshutter")
_finding = threading.Lock()


@dataclass(frozen=True)
class Device:
    kind: str  # as --device names it, but never auto
    description: str
    kernels: Backend
    networks: str  # cpu, or a device of torch


_CPU = Device("cpu", "the CPU", CPU, "cpu")


def find_device(name: str, with_networks: bool) -> Device:
    with _finding:
        return _fastest(with_networks) if name == "auto" else _named(name)


@cache
def _named(name: str) -> Device:
    if name == "cpu":
        return _CPU
    from twinshutter.backends.opencl import OpenCl, find_devices

    if name == "opencl":
        if not (found := find_devices(gpus_only=False)):
            raise UsageError("There is no OpenCL device. Install its driver, or pass --device cpu.")
        kernels = OpenCl(found[0])
        return Device(name, f"{kernels.name} through OpenCL", kernels, "cpu")
    from twinshutter.models.torch_model import usable_device

    networks, others = usable_device(name), _named("opencl") if find_devices(gpus_only=True) else _CPU
    return Device(name, f"{name} for the networks, and {others.description}", others.kernels, networks)


@cache
def _fastest(with_networks: bool) -> Device:
    """Where there is a GPU, a trial decides. Its verdict is stored, so that every run here gives the same pixels."""
    from twinshutter.backends.opencl import find_devices

    gpus = [f"{gpu.name} {gpu.driver_version}" for gpu in find_devices(gpus_only=True)]
    kinds = ["opencl"] * bool(gpus) + (_torch_kinds(gpus) if with_networks else [])
    if not kinds:
        return _CPU
    key = xxhash.xxh3_64_hexdigest(ascii((platform.node(), __version__, gpus, kinds, with_networks)).encode())
    verdict = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "twinshutter", f"device-{key}")  # noqa: PTH111
    with suppress(OSError, ValueError, TwinshutterError):
        if (kind := verdict.read_text()) in ("cpu", *kinds):
            return _named(kind)
    device = _winner(kinds, with_networks)
    with suppress(TwinshutterError), atomic_write(verdict) as partial:
        partial.write_text(device.kind)
    return device


def _torch_kinds(gpus: list[str]) -> list[str]:
    """Those worth importing torch to ask about."""
    if sys.platform == "darwin":
        return ["mps"]
    return ["cuda"] * (Path("/dev/nvidiactl").exists() or any("NVIDIA" in gpu for gpu in gpus))


def _winner(kinds: list[str], with_networks: bool) -> Device:
    from twinshutter.render.device_trial import Trial

    trial = Trial(with_networks)
    seconds = {"cpu": trial.seconds_on(CPU, "cpu")}
    for kind in kinds:
        try:
            seconds[kind] = trial.seconds_on(_named(kind).kernels, _named(kind).networks)
        except (TwinshutterError, RuntimeError, MemoryError) as error:
            log.info("--device auto passes over %s: %s", kind, error)
    return _named(min(seconds, key=seconds.__getitem__))
