"""Takes the timing of Nuke's own retimers."""

from __future__ import annotations

from typing import Any

import nuke

from twinshutter_nuke.group import create
from twinshutter_nuke.knobs import NodeError, knob, plugin_of
from twinshutter_nuke.table import KRONOS_NAMES, PARAMETERS

_RETIMERS = "Kronos", "OFlow2", "TimeWarp"


def convert_selected(target: nuke.Group | None) -> None:
    level: Any = nuke.thisGroup() if target is None else target.parent()
    level.begin()  # a button runs inside its own group
    try:
        selected = [node for node in nuke.selectedNodes() if node.Class() in _RETIMERS]
        if len(selected) != 1:
            raise NodeError("Select one Kronos, OFlow or TimeWarp.")
        convert(selected[0], target)
    finally:
        level.end()


def convert(old: nuke.Node, target: nuke.Group | None = None) -> nuke.Group:
    """Without a target, a new node takes the old one's place in the tree. The old one is left beside it."""
    if old.Class() not in _RETIMERS:
        raise NodeError(f"{old.name()} is not a Kronos, an OFlow or a TimeWarp.")
    group = target or _in_place_of(old)
    plugin = plugin_of(group)
    knob(plugin, "reverse").setValue(False)
    knob(plugin, "start_frame").setValue("")
    if old.Class() == "TimeWarp":
        _choose(plugin, "timing", "Frame")
        _copy_curve(knob(old, "lookup"), knob(plugin, "frame_curve"))
        return group
    for name in "timing", "interpolation":
        _choose(plugin, name, knob(old, KRONOS_NAMES.get(name, name)).value())
    for name, own in KRONOS_NAMES.items():
        if name != "timing":
            _copy_curve(knob(old, own), knob(plugin, name))
    if "input.first" in old.knobs():
        first, last = (int(knob(old, f"input.{end}").value()) for end in ("first", "last"))
        knob(plugin, "input_range").setValue(f"{first}-{last}")
    blurred = "shutterSamples" in old.knobs() and knob(old, "shutterSamples").value() > 1
    knob(plugin, "shutter").setValue(360 * knob(old, "shutterTime").value() if blurred else 0)
    return group


def _in_place_of(old: nuke.Node) -> nuke.Group:
    for node in nuke.selectedNodes():
        node.setSelected(False)
    group = create(in_panel=False)
    group.setInput(0, old.input(0))
    group.setXYpos(old.xpos() + 110, old.ypos())
    for node in old.dependent(nuke.INPUTS | nuke.HIDDEN_INPUTS, False):
        for index in range(node.inputs()):
            if node.input(index) is old:
                node.setInput(index, group)
    return group


def _choose(plugin: nuke.Node, name: str, choice: str) -> None:
    choices = [own.lower() for own in PARAMETERS[name]["choices"]]
    knob(plugin, name).setValue(choices.index(choice.lower()))


def _copy_curve(old: Any, new: Any) -> None:
    """An expression may name knobs that only the old node has, so it becomes a key on every frame of the script."""
    new.clearAnimated()
    if not old.hasExpression():
        new.fromScript(old.toScript())
        return
    new.setAnimated()
    for frame in range(nuke.root().firstFrame(), nuke.root().lastFrame() + 1):
        new.setValueAt(old.getValueAt(frame), frame)
