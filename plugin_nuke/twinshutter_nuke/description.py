"""Describes a node and the Reads above it, for the engine to make a job of."""

from __future__ import annotations

from typing import Any

import nuke

from twinshutter_nuke.knobs import NodeError, knob, path_in, plugin_of
from twinshutter_nuke.table import INPUTS, PARAMETERS, SAMPLES_IN_A_FRAME

_MARGIN = 80  # frames sampled beyond those used, which cover any shutter


def described(group: nuke.Group, frames: tuple[int, int] | None) -> dict[str, Any]:
    """It reads knobs, so it belongs on the main thread."""
    plugin, plate = plugin_of(group), plate_of(group)
    if not (output := path_in(group, "bake_file")):
        raise NodeError('Set "Bake to" to an EXR sequence, such as retimed.####.exr.')
    values = {name: _value(plugin, name, row["type"]) for name, row in PARAMETERS.items() if row["type"] != "button"}
    curves = [name for name, row in PARAMETERS.items() if row["type"] == "curve"]
    above = group.input(0) or plate
    source = above.firstFrame(), above.lastFrame()
    frames = frames or _output_frames(group, curves[int(values["timing"])])
    first, last = min(*source, *frames) - _MARGIN, max(*source, *frames) + _MARGIN
    times = [first + step / SAMPLES_IN_A_FRAME for step in range((last - first) * SAMPLES_IN_A_FRAME)]
    others = {setting: _read_on(group, index) for index, setting in enumerate(INPUTS) if index and group.input(index)}
    for setting, read in others.items():
        if _offset(read) != _offset(plate):
            raise NodeError(f"{read.name()}, on the {INPUTS[setting]} input, must have the plate's frame offset.")
    return {
        "values": values,
        "curves": {name: [knob(plugin, name).getValueAt(time) for time in times] for name in curves},
        "sampled_from": first,
        "range": source,
        "frames": frames,
        "plate": path_in(plate, "file"),
        "offset": _offset(plate),  # a file's frame number less Nuke's
        "colorspace": None if is_unconverted(plate) else chosen_colorspace(plate),
        "inputs": {setting: path_in(read, "file") for setting, read in others.items()},
        "output": output,
    }


def plate_of(group: nuke.Group) -> nuke.Node:
    return _read_on(group, 0, past_others=bool(knob(group, "read_files").value()))


def is_unconverted(read: nuke.Node) -> bool:
    """Whether its files are baked as they are, so that the result is read in the same way."""
    return bool(knob(read, "raw").value()) or path_in(read, "file").lower().endswith((".exr", ".sxr"))


def chosen_colorspace(read: nuke.Node) -> str | None:
    name: str = knob(read, "colorspace").value()
    return None if name.startswith("default") else name


def _read_on(group: nuke.Group, index: int, past_others: bool = False) -> nuke.Node:
    node: nuke.Node | None = group.input(index)
    while node and node.Class() != "Read" and (past_others or node.Class() in ("Dot", "NoOp", "PostageStamp")):
        node = node.input(0)
    if not node or node.Class() != "Read":
        label = list(INPUTS.values())[index]
        raise NodeError(
            f"The engine reads files, so the {label} input must come straight from a Read. Render its tree first."
        )
    return node


def _offset(read: nuke.Node) -> int:
    return int(knob(read, "first").value()) - int(read.firstFrame())


def _output_frames(group: nuke.Group, curve: str) -> tuple[int, int]:
    keys = knob(plugin_of(group), curve).getKeyList() if curve == "frame_curve" else []
    return (round(min(keys)), round(max(keys))) if len(keys) > 1 else (group.firstFrame(), group.lastFrame())


def _value(plugin: nuke.Node, name: str, kind: str) -> Any:
    if kind == "path":
        return path_in(plugin, name)
    return knob(plugin, name).evaluate() or "" if kind == "text" else float(knob(plugin, name).getValue())
