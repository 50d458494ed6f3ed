"""The one table of settings. The command line's flags and the reference page are made from it."""

import re
from dataclasses import dataclass, fields
from fractions import Fraction
from pathlib import Path
from typing import Any

from twinshutter.errors import UsageError
from twinshutter.models.presets import PRESETS
from twinshutter.render.setting import Kind, Setting, choice, integer, number, switch
from twinshutter.timing.frame_list import parse_frames
from twinshutter.timing.rates import parse_rate, parse_speed

TIMING, SENSOR, DECODING, OUTPUT, ENGINE = "Timing", "Sensor", "Decoding", "Output", "Engine"


def _parse_phase(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\(?\s*([0-3])(?:[\s,]+([0-3]))?\s*\)?", text.strip())
    if not found:
        raise ValueError("write X,Y with each from 0 to 3")
    return int(found[1]), int(found[2] or found[1])


def _parse_cfa(text: str) -> str:
    letters = text.strip().upper()
    if len(letters) not in (4, 16) or set(letters) != set("RGB"):
        raise ValueError("write 4 or 16 of the letters R, G and B, such as RGGB")
    return letters


_RATE = Kind("fraction", parse_rate, (0.001, 100_000))
_PATH = Kind("path", Path)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field takes a value, or the text that its flag takes. A bad one raises UsageError."""

    speed: Setting[Fraction | None] = Setting(
        Kind("fraction", parse_speed, (-10_000, 10_000)),
        None,
        TIMING,
        "Speed",
        "Source frames for each output frame: 0.25, 25% or 1/4. A negative speed plays backwards from the last frame. "
        "With neither this nor --fps, the speed is 1.",
    )
    fps: Setting[Fraction | None] = Setting(
        _RATE, None, TIMING, "Output rate", "Convert to this frame rate and keep the duration: 60, 59.94 or 60000/1001."
    )
    fps_in: Setting[Fraction | None] = Setting(
        _RATE, None, TIMING, "Source rate", "The source's frame rate, in place of what its metadata says."
    )
    frames: Setting[tuple[int, ...] | None] = Setting(
        Kind("text", parse_frames),
        None,
        TIMING,
        "Frames",
        "Render only these output frames, as in 1001-1100x2,1200. This never moves the timing.",
    )

    layout: Setting[str] = Setting(
        choice("auto", "none", "columns", "rows", "quad"),
        "auto",
        SENSOR,
        "Layout",
        "How the two exposures are interleaved; none is an ordinary plate.",
    )
    interleave_width: Setting[int | None] = Setting(
        integer(1, 2), None, SENSOR, "Line width", "Lines of one exposure that lie side by side. Detected if not given."
    )
    phase: Setting[tuple[int, int] | None] = Setting(
        Kind("text", _parse_phase),
        None,
        SENSOR,
        "Phase",
        "X,Y of a pixel, from the top left, at which a run of the short exposure starts; one number stands for both. "
        "Detected if not given.",
    )
    ratio: Setting[float | None] = Setting(
        number(1.5, 80, unit=":1"),
        None,
        SENSOR,
        "Ratio",
        "How many times brighter the long exposure is than the short one. Measured if not given.",
    )
    plate_shutter: Setting[float | None] = Setting(
        number(1, 360, unit="\N{DEGREE SIGN}"),
        None,
        SENSOR,
        "Plate shutter",
        "The long exposure, in degrees. If not given, it comes from metadata, else from blur against motion.",
    )
    exposures: Setting[str] = Setting(
        choice("auto", "time", "gain"),
        "auto",
        SENSOR,
        "Exposures",
        "Whether the exposures differ by time or by gain (dual ISO). "
        "auto compares their blur, or means time if --plate-shutter is given.",
    )
    long: Setting[Path | None] = Setting(
        _PATH, None, SENSOR, "Long exposure", "The long exposure as footage of its own; INPUT is then the short one."
    )
    cfa: Setting[str | None] = Setting(
        Kind("text", _parse_cfa),
        None,
        SENSOR,
        "Mosaic",
        "The colours of a mosaic, row by row from the top left, such as RGGB.",
    )
    profile: Setting[Path | None] = Setting(
        _PATH, None, SENSOR, "Profile", "A calibration saved by twinshutter inspect, used in place of measuring."
    )

    colorspace: Setting[str | None] = Setting(
        Kind("text", str.strip),
        None,
        DECODING,
        "Colour space",
        "What the source holds: linear, srgb, rec709, cineon, or a name from the OpenColorIO config.",
    )
    black: Setting[float | None] = Setting(
        number(-65_535, 65_535), None, DECODING, "Black level", "The stored value of no light; 0 if not given."
    )
    white: Setting[float | None] = Setting(
        number(0, 1e9),
        None,
        DECODING,
        "White level",
        "The stored value at which the sensor clips. If not given, 1 in float files and the top code in others.",
    )

    depth: Setting[str] = Setting(
        choice("auto", "half", "float"),
        "auto",
        OUTPUT,
        "Depth",
        "auto keeps each float channel's type, and writes integers as half up to 12 bits and as float above.",
    )
    compression: Setting[str] = Setting(
        choice("zip", "zips", "none", "rle", "piz", "pxr24", "b44", "b44a", "dwaa", "dwab"),
        "zip",
        OUTPUT,
        "Compression",
        "EXR compression. pxr24, b44, b44a, dwaa and dwab lose precision.",
    )
    overwrite: Setting[bool] = Setting(
        switch(),
        False,
        OUTPUT,
        "Overwrite",
        "Replace files that Twinshutter did not render. A source is never replaced.",
    )

    quality: Setting[str] = Setting(
        choice(*PRESETS),
        "normal",
        ENGINE,
        "Quality",
        "draft is the physical solution. normal refines each stage with a network, and best adds frame generation.",
    )
    weights: Setting[Path | None] = Setting(
        _PATH, None, ENGINE, "Weights", "A folder from twinshutter train, whose networks replace the shipped ones."
    )
    device: Setting[str] = Setting(
        choice("auto", "cpu", "cuda", "mps"), "auto", ENGINE, "Device", "Where the networks run; auto is the CPU."
    )
    threads: Setting[int | None] = Setting(
        integer(1, 1024), None, ENGINE, "Threads", "How many cores to use; all if not given. It never changes a pixel."
    )

    def __post_init__(self) -> None:
        if self.speed is not None and self.fps is not None:
            raise UsageError("--speed and --fps both set the timing. Give one of them.")
        if self.quality == "draft" and (self.weights or self.device not in ("auto", "cpu")):
            raise UsageError("--quality draft runs no networks, so --weights and a GPU cannot apply.")
        if self.layout == "none" and (self.ratio or self.phase or self.interleave_width or self.exposures != "auto"):
            raise UsageError("--layout none has one exposure, so --ratio, --phase and the like cannot apply.")


TABLE: tuple[Setting[Any], ...] = tuple(vars(Settings)[field.name] for field in fields(Settings))
