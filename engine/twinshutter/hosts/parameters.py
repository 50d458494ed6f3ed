"""A node's parameters and inputs, made from the settings table.

Hosts store a parameter under its name, and a choice as its index. So names never change, and choices only grow at
their end. Anything else needs a new major version of the plug-in.
"""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from twinshutter.render.setting import Setting
from twinshutter.render.settings import CURVES, DECODING, ENGINE, LOCAL, OUTPUT, REPAIR, SENSOR, TABLE, TIMING

IDENTIFIER, VERSION = "org.twinshutter.Retime", (1, 0)
# A host's own Python and libraries would break the engine's.
WITHHELD_VARIABLES = "PYTHON", "LD_LIBRARY_PATH", "LD_PRELOAD", "DYLD_"
# The clips, by the setting that each stands for.
INPUTS = {"source": "Source", "long": "Long", "matte": "Matte", "motion_source": "Motion"}
OUTPUTS = (
    *("result", "short exposure", "long exposure", "vectors", "confidence"),
    *("STMaps", "STMap weight", "STMap frames"),
)
OPEN_GROUPS = 2
SAMPLES_IN_A_FRAME = 4  # of a curve, from each whole frame on, which fixes a cubic

_PLATE = "Plate files"
# A host does these itself, or they belong to files.
_LEFT_OUT = {
    *("speed", "fps", "freeze", "clip", "first_frame", "matte", "motion_source"),
    *("channel_rules", "depth", "compression", "extras", "memory", *set(LOCAL) - {"threads"}),
}
_FOR_FILES = "long", "missing", "fps_in", "raw_size"
_SLIDERS = {"shutter": 360, "ratio": 16, "threads": 64}  # where they end, if the range is too wide for one


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Literal["choice", "toggle", "integer", "number", "curve", "text", "path", "button"]
    group: str
    label: str
    hint: str
    default: float | str = ""
    limits: tuple[float, float] = 0, 0
    slider: tuple[float, float] = 0, 0
    choices: tuple[str, ...] = ()
    sets_timing: bool = False
    hidden: bool = False


def in_host_words(text: str) -> str:
    """With the labels of parameters in place of flags."""

    def label(found: re.Match[str]) -> str:
        setting = next((setting for setting in TABLE if setting.flag == found[0]), None)
        return f'"{setting.label}"' if setting else found[0]

    text = re.sub(r"\b([Pp])ass (?=--)", lambda found: "Set " if found[1] == "P" else "set ", text)
    return re.sub(r"(?<![\w/-])--[a-z][a-z-]*", label, text)


def _of_setting(setting: Setting[Any]) -> Parameter:
    kind, group = setting.kind, _PLATE if setting.name in _FOR_FILES else setting.group
    row = Parameter(setting.name, "text", group, setting.label, in_host_words(setting.help))
    if setting in CURVES:
        is_speed, hint = "speed" in setting.name, setting.help.partition(":")[0].partition(", in the same")[0]
        limits, slider = ((-1e4, 1e4), (-2.0, 2.0)) if is_speed else ((-1e9, 1e9), (0.0, 100.0))
        return replace(row, type="curve", hint=f"{hint}.", default=0.5 if is_speed else 1, limits=limits, slider=slider)
    if kind.choices:
        # A host shows frames past the retime's end, and an artist scrubs over them.
        default = "hold" if setting.name == "past_ends" else setting.default
        return replace(row, type="choice", choices=kind.choices, default=kind.choices.index(default))
    if kind.name == "switch":
        return replace(row, type="toggle", default=setting.default)
    if kind.name in ("number", "integer") and kind.limits and (setting.default is not None or kind.limits[0] > 0):
        most, hint = kind.limits[1], row.hint + " 0 leaves it open." * (setting.default is None)
        row = replace(row, hint=hint, default=setting.default or 0, limits=(0, most))
        return replace(
            row, type="number" if kind.name == "number" else "integer", slider=(0, _SLIDERS.get(row.name, most))
        )
    default = "" if setting.default is None else setting.text(setting.default)
    return replace(row, type="path" if kind.name == "path" else "text", default=default)


def _format_side(side: str) -> Parameter:
    hint = f"The {side} of the source's format, where that is not its bounding box."
    return Parameter(f"format_{side}", "integer", _PLATE, f"Format {side}", hint, 0, (0, 1e6), (0, 8192), hidden=True)


_TIMINGS = tuple(setting.label for setting in CURVES)
_OWN = [
    Parameter("timing", "choice", TIMING, "Timing", "Which of the three curves sets the timing.", 0, choices=_TIMINGS),
    Parameter(
        "show",
        "choice",
        OUTPUT,
        "Show",
        "Vectors are forward in red and green and backward in blue and alpha. STMaps are likewise those of two source "
        "frames, whose numbers are the red and green of STMap frames. STMap weight is the second one's share.",
        0,
        choices=OUTPUTS,
    ),
    Parameter(
        "analyse",
        "button",
        SENSOR,
        "Analyse",
        "Calibrates the take and stores that here, so that renders need fewer frames and every machine uses the same.",
    ),
    Parameter("calibration", "text", SENSOR, "Calibration", "What Analyse stored. Clear it to calibrate as needed."),
    Parameter(
        "plate",
        "path",
        _PLATE,
        "Plate files",
        "Read this sequence or movie in place of the source's pixels, which makes proxy modes and camera raw work.",
    ),
    Parameter(
        "plate_offset",
        "text",
        _PLATE,
        "Frame offset",
        "A file's frame number less the host's. If not given, it is 0 where the files cover the source's frames, and "
        "otherwise their first frames are matched.",
    ),
    *map(_format_side, ("width", "height")),
    Parameter(
        "ignored_inputs", "integer", _PLATE, "Ignored", "A bit for each input.", 0, (0, 255), (0, 255), hidden=True
    ),
]
_TIMING_NAMES = {"timing", "reverse", "start_frame", *(setting.name for setting in CURVES)}
_GROUPS = TIMING, OUTPUT, "Picture", REPAIR, SENSOR, _PLATE, DECODING, ENGINE
_ROWS = [*_OWN, *(_of_setting(setting) for setting in TABLE if setting.name not in _LEFT_OUT)]

PARAMETERS = {
    row.name: replace(row, sets_timing=row.name in _TIMING_NAMES)
    for row in sorted(_ROWS, key=lambda row: _GROUPS.index(row.group))
}
