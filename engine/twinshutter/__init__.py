"""Retimes dual-exposure and ordinary plates to scene-linear HDR frames."""

from importlib import import_module
from typing import TYPE_CHECKING

from twinshutter.errors import CancelledError, InputError, OutputError, TwinshutterError, UsageError

if TYPE_CHECKING:
    from twinshutter.frame import Channel, Frame, Header, Window
    from twinshutter.motion.torch_flow import TorchFlow
    from twinshutter.render.job import Job, PlannedFrame, Progress
    from twinshutter.render.retimer import Retimer
    from twinshutter.render.settings import Settings

__all__ = [
    "CancelledError",
    "Channel",
    "Frame",
    "Header",
    "InputError",
    "Job",
    "OutputError",
    "PlannedFrame",
    "Progress",
    "Retimer",
    "Settings",
    "TorchFlow",
    "TwinshutterError",
    "UsageError",
    "Window",
]

# Imported on first use, so that `twinshutter --help` does not wait for numpy and the image libraries.
_HOMES = {
    **dict.fromkeys(("Channel", "Frame", "Header", "Window"), "frame"),
    **dict.fromkeys(("Job", "PlannedFrame", "Progress"), "render.job"),
    "Retimer": "render.retimer",
    "Settings": "render.settings",
    "TorchFlow": "motion.torch_flow",
}

if not TYPE_CHECKING:  # a type checker would otherwise accept any name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
