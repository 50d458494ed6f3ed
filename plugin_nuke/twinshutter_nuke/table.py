"""The plug-in's parameters, which the build writes from the engine's table of settings."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent

_TABLE = json.loads((FOLDER / "parameters.json").read_bytes())
NODE_CLASS: str = _TABLE["node_class"]
INPUTS: dict[str, str] = _TABLE["inputs"]  # labels, by the setting that each stands for
OUTPUTS: list[str] = _TABLE["outputs"]
WITHHELD_VARIABLES: tuple[str, ...] = tuple(_TABLE["withheld_variables"])
SAMPLES_IN_A_FRAME: int = _TABLE["samples_in_a_frame"]
PARAMETERS: dict[str, dict[str, Any]] = {row["name"]: row for row in _TABLE["parameters"]}

# Kronos and OFlow have the same knobs under these names.
KRONOS_NAMES = {
    "timing": "timing2",
    "speed_curve": "timingOutputSpeed",
    "input_speed_curve": "timingInputSpeed",
    "frame_curve": "timingFrame2",
}
