"""A calibration stored as JSON, so that it is measured once and shared."""

import json
import math
from dataclasses import asdict, fields
from typing import Any, get_args

from twinshutter.errors import InputError
from twinshutter.sensor.model import Exposure, Layout, Noise, Pattern, Sensor

FORMAT, VERSION = "twinshutter-sensor", 1
_WAY_OUT = "Save it again with `twinshutter inspect`."


def to_json(sensor: Sensor) -> str:
    return json.dumps({"format": FORMAT, "version": VERSION, **asdict(sensor)}, indent=2, allow_nan=False) + "\n"


def from_json(text: str) -> Sensor:
    """Raises InputError, without a file name, unless the text is a whole and consistent profile."""
    try:
        document = json.loads(text)
        _require(isinstance(document, dict) and document.pop("format", None) == FORMAT, f"its format is not {FORMAT}")
        version = document.pop("version", None)
        _require(version == VERSION, f"it has version {version!r}, and this release reads {VERSION}")
        return _sensor(document)
    except (ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"not a usable sensor profile: {error}. {_WAY_OUT}") from error


def _sensor(document: object) -> Sensor:
    entries = _entries(document, Sensor, "the profile")
    sensor = Sensor(
        layout=_layout(entries["layout"]),
        short=_exposure(entries["short"], "short"),
        long=_exposure(entries["long"], "long"),
        cfa=entries["cfa"],
        black_offset=_number(entries["black_offset"], "black_offset", -0.5, 0.5),
        short_noise=_noise(entries["short_noise"], "short_noise"),
        long_noise=_noise(entries["long_noise"], "long_noise"),
        row_readout=_number(entries["row_readout"], "row_readout", -1, 1),
    )
    cfa = sensor.cfa
    _require(
        cfa is None or (isinstance(cfa, str) and len(cfa) in (4, 16) and set(cfa) == set("RGB")),
        "cfa must be null, or 4 or 16 of the letters R, G and B",
    )
    _require(not sensor.layout.dual or sensor.ratio > 1, "long.gain must be above short.gain")
    return sensor


def _layout(document: object) -> Layout:
    entries = _entries(document, Layout, "layout")
    pattern, width, phase = entries["pattern"], entries["width"], entries["phase"]
    _require(pattern in get_args(Pattern), f"layout.pattern must be one of {', '.join(get_args(Pattern))}")
    _require(type(width) is int and width in (1, 2), "layout.width must be 1 or 2")
    _require(
        isinstance(phase, list) and len(phase) == 2 and all(type(n) is int and abs(n) < 2**31 for n in phase),
        "layout.phase must be two whole numbers",
    )
    return Layout(pattern, width, (phase[0], phase[1]))


def _exposure(document: object, name: str) -> Exposure:
    entries = _entries(document, Exposure, name)
    start = _number(entries["start"], f"{name}.start", -1, 1)
    end = _number(entries["end"], f"{name}.end", start, 1)
    return Exposure(start, end, _number(entries["gain"], f"{name}.gain", 1e-3, 1))


def _noise(document: object, name: str) -> Noise:
    entries = _entries(document, Noise, name)
    return Noise(**{key: _number(value, f"{name}.{key}", 0, math.inf) for key, value in entries.items()})


def _entries(document: Any, kind: type, name: str) -> dict[str, Any]:
    keys = [field.name for field in fields(kind)]
    _require(isinstance(document, dict) and set(document) == set(keys), f"{name} must hold exactly {', '.join(keys)}")
    return dict(document)


def _number(value: Any, name: str, least: float, most: float) -> float:
    valid = type(value) in (int, float) and math.isfinite(value) and least <= value <= most
    _require(valid, f"{name} must be a number from {least:g} to {most:g}")
    return float(value)


def _require(condition: bool, cause: str) -> None:
    if not condition:
        raise ValueError(cause)
