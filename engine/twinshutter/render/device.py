"""Where the kernels and the networks run."""

from dataclasses import dataclass

from twinshutter.backends.backend import Backend
from twinshutter.backends.launching import CPU


@dataclass(frozen=True)
class Device:
    kind: str  # as --device names it, but never auto
    description: str
    kernels: Backend
    networks: str  # cpu, or a device of torch


def find_device(name: str, with_networks: bool) -> Device:
    if name in ("cuda", "mps"):
        from twinshutter.models.torch_model import usable_device

        return Device(name, name, CPU, usable_device(name))
    return Device("cpu", "the CPU", CPU, "cpu")
