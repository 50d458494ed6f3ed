"""Builds the node: a Group around the OpenFX plug-in. A saved script holds all of it, and renders without this code."""

from __future__ import annotations

from typing import Any, cast

import nuke

from twinshutter_nuke.knobs import NodeError, knob
from twinshutter_nuke.table import INPUTS, KRONOS_NAMES, NODE_CLASS, OUTPUTS, PARAMETERS

VERSION = 1  # of the knobs and the nodes inside
LAYERS = "remove", "nearest pixel", "blend"

_READ = "[topnode parent]"
_IF_FILES = "[if {[value parent.read_files]} {%s}]"
# The group supplies these. They are expressions, so they hold in `nuke -t`, where few callbacks run.
_SUPPLIED_TEXT = {
    "plate": _IF_FILES % f"file join [value root.project_directory] [value {_READ}.file]",
    "plate_offset": _IF_FILES % f"expr {{round([value {_READ}.first] - [value {_READ}.first_frame])}}",
}
_SUPPLIED_NUMBERS = {
    "format_width": "Source.width",
    "format_height": "Source.height",
    "ignored_inputs": " + ".join(f"{1 << n} * ![exists parent.input{n}]" for n in range(1, len(INPUTS))),
}
_ON_FIRST_TAB = "Timing", "Output", "Picture"
_BUTTONS = {
    "bake": ("Bake all layers", "Renders the Read upstream to the files above, and makes a Read of them."),
    "export": ("Export job", "Saves the same as a job file, for `twinshutter farm`."),
    "convert": ("Convert selected", "Takes the timing of the selected Kronos, OFlow or TimeWarp."),
}


def create(in_panel: bool = True) -> nuke.Group:
    """After the selected node, as any other is."""
    group = cast(nuke.Group, nuke.createNode("Group", inpanel=False))
    group.setName("Twinshutter1")
    group.begin()
    try:
        _build(group)
    except RuntimeError as error:
        group.end()
        nuke.delete(group)
        raise NodeError(f"Nuke cannot make the node: {error}. Run `twinshutter doctor`, and restart Nuke.") from error
    group.end()
    if in_panel and nuke.GUI:
        group.showControlPanel()
    return group


def _new(kind: str, name: str, *inputs: nuke.Node, **values: object) -> nuke.Node:
    node: nuke.Node = getattr(nuke.nodes, kind)(name=name)
    for index, source in enumerate(inputs):
        node.setInput(index, source)
    for key, value in values.items():
        knob(node, key).setValue(value)
    return node


def _build(group: nuke.Group) -> None:
    source, *others = (_new("Input", label) for label in INPUTS.values())
    # An OpenFX node would pass other layers on at the wrong time.
    clips = [_new("Remove", "Beauty", source, operation="keep", channels="rgba"), *others]
    plugin = _new(NODE_CLASS, "Retime", *clips)
    _add_knobs(group)
    _supply(plugin)
    switch = _new("Switch", "Layers", plugin, _with_layers(source, clips, plugin))
    knob(switch, "which").setExpression("parent.other_layers > 0")
    _new("Output", "Output", switch)


def _supply(plugin: nuke.Node) -> None:
    for name, text in _SUPPLIED_TEXT.items():
        knob(plugin, name).setValue(text)
    for name, expression in _SUPPLIED_NUMBERS.items():
        knob(plugin, name).setExpression(expression)


def _follower(name: str, output: str, clips: list[nuke.Node]) -> nuke.Node:
    """The plug-in again, for another of its outputs. The engine analyses once for all."""
    follower = _new(NODE_CLASS, name, *clips, show=OUTPUTS.index(output))
    for key, row in PARAMETERS.items():
        if row["type"] in ("text", "path"):
            knob(follower, key).setValue(f"[value Retime.{key}]")
        elif row["type"] != "button" and key != "show":
            knob(follower, key).setExpression(f"Retime.{key}")
    _supply(follower)
    return follower


def _with_layers(source: nuke.Node, clips: list[nuke.Node], plugin: nuke.Node) -> nuke.Node:
    """Every other layer, read from the same two frames at the same places as the picture."""
    maps, weight = _follower("Maps", "STMaps", clips), _follower("Weight", "STMap weight", clips)
    _follower("Frames", "STMap frames", clips)
    middle = " ".join(
        f"[expr {{([value Frames.bbox.{low}] + [value Frames.bbox.{high}]) / 2}}]" for low, high in ("xr", "yt")
    )
    warped = []
    for side, channel, uv in ("A", "red", maps), ("B", "green", _new("Expression", "MapB", maps, expr0="b", expr1="a")):
        held = _new("TimeWarp", f"Frame{side}", source)
        knob(held, "lookup").setExpression(f"rint([sample Frames {channel} {middle}])")
        warped.append(_new("STMap", f"Warp{side}", held, uv, channels="all", uv="rgb"))
        knob(warped[-1], "filter").setExpression("parent.other_layers > 1")  # Impulse, or Cubic
    share = _new("Expression", "Share", weight, expr3="parent.other_layers > 1 ? a : a >= 0.5")
    mixed = _new("Keymix", "Mix", *warped, share, channels="all", maskChannel="rgba.alpha")
    return _new("Copy", "Picture", mixed, plugin, from0="none", to0="none", channels="rgba")


def _add_knobs(group: nuke.Group) -> None:
    def add(new: Any, hint: str = "", starts_line: bool = True) -> None:
        new.setTooltip(hint)
        new.setFlag(nuke.STARTLINE) if starts_line else new.clearFlag(nuke.STARTLINE)
        group.addKnob(new)

    add(nuke.Tab_Knob("twinshutter_tab", "Twinshutter"))
    add(nuke.Int_Knob("twinshutter_version"))
    knob(group, "twinshutter_version").setValue(VERSION)
    knob(group, "twinshutter_version").setFlag(nuke.INVISIBLE)
    for title in dict.fromkeys(row["group"] for row in PARAMETERS.values()):
        if title not in _ON_FIRST_TAB:
            add(nuke.Tab_Knob(title.lower().replace(" ", "_") + "_tab", title))
        if title == PARAMETERS["plate"]["group"]:
            hint = "Reads the files of the Read at the top of the tree, and so leaves out the nodes in between."
            add(
                nuke.Boolean_Knob("read_files", "Read the plate's files"), f"{hint} Proxy mode needs it on dual plates."
            )
        for name, row in PARAMETERS.items():
            if row["group"] == title and name not in (*_SUPPLIED_TEXT, *_SUPPLIED_NUMBERS):
                link = nuke.Link_Knob(KRONOS_NAMES.get(name, name), row["label"])
                link.setLink(f"Retime.{name}")
                add(link, row["hint"])
        if title == PARAMETERS["show"]["group"]:
            hint = "What becomes of layers besides RGBA. Blend suits light, and nearest pixel suits depth and IDs."
            add(nuke.Enumeration_Knob("other_layers", "Other layers", list(LAYERS)), hint)

    add(nuke.Tab_Knob("disk_tab", "Disk and farm"))
    add(nuke.File_Knob("bake_file", "Bake to"), "An EXR sequence, such as retimed.####.exr.")
    add(nuke.File_Knob("job_file", "Job file"), "A name that ends in .json.")
    for name, (label, hint) in _BUTTONS.items():
        script = f"import twinshutter_nuke; twinshutter_nuke.press({name!r}, nuke.thisNode())"
        add(nuke.PyScript_Knob(name, label, script), hint, starts_line=name != "export")
