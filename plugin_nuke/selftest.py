"""Checks the node in a real Nuke, in about a minute: nuke -t selftest.py

It works in a temporary folder, and ends with code 1 if a check fails.
"""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nuke

import twinshutter_nuke
from twinshutter_nuke.knobs import knob, literal, plugin_of

FIRST, LAST, STEP = 1, 6, 4  # the picture moves STEP pixels a frame
PLACES = [(x + 0.5, y + 0.5) for x in range(60, 200, 23) for y in range(40, 110, 17)]


def waves(time: str) -> str:
    x = f"(x - {STEP} * ({time}))"
    return f"0.4 + 0.15 * sin({x} / 3) * sin(y / 4) + 0.2 * sin({x} / 11 + y / 17)"


def picture(time: str, dual: bool = False) -> nuke.Node:
    """Waves in RGB, and again in depth."""
    ground = nuke.nodes.Constant(format="twinshutter_test", channels="rgb")
    light = f"({waves(time)})" + " / (x % 2 ? 4 : 1)" * dual
    node: nuke.Node = nuke.nodes.Expression(inputs=[ground], expr0=light, expr1=light, expr2=light)
    knob(node, "channel3").setValue("depth")
    knob(node, "expr3").setValue(waves(time))
    return node


def plate(folder: Path, dual: bool = False) -> nuke.Node:
    name = literal(str(folder / f"{'dual' if dual else 'plain'}.####.exr"))
    write = nuke.nodes.Write(inputs=[picture("frame", dual)], channels="all", file_type="exr", datatype="32 bit float")
    knob(write, "file").setValue(name)
    nuke.execute(write, FIRST, LAST)
    read: nuke.Node = nuke.nodes.Read(first=FIRST, last=LAST, origfirst=FIRST, origlast=LAST)
    knob(read, "file").setValue(name)
    return read


def retimed(source: nuke.Node, **values: object) -> nuke.Group:
    node = twinshutter_nuke.create(in_panel=False)
    node.setInput(0, source)
    for name, value in values.items():
        knob(node, name).setValue(value)
    return node


def shows(node: nuke.Node | None, frame: int, time: float, channel: str = "rgba.red", tolerance: float = 0.01) -> bool:
    held: Any = nuke.nodes.FrameHold(inputs=[node])
    truth: Any = picture(str(time))  # the stubs have the wrong arguments for sample
    knob(held, "firstFrame" if "firstFrame" in held.knobs() else "first_frame").setValue(frame)
    return bool(max(abs(held.sample(channel, *place) - truth.sample(channel, *place)) for place in PLACES) < tolerance)


def checks(folder: Path) -> dict[str, Callable[[], bool]]:
    plain, dual = plate(folder), plate(folder, dual=True)

    def analysed() -> bool:
        node = retimed(dual)
        knob(plugin_of(node), "analyse").execute()
        return bool(knob(node, "calibration").value()) and shows(node, 4, 2.5, tolerance=0.03)

    def converted() -> bool:
        warp = nuke.nodes.TimeWarp(inputs=[plain])
        knob(warp, "lookup").fromScript("{curve L x1 6 x11 1}")
        return shows(twinshutter_nuke.convert(warp), 4, 4.5)

    def baked() -> bool:
        read = twinshutter_nuke.bake(retimed(plain, bake_file=literal(str(folder / "baked.####.exr"))))
        return read is not None and shows(read, 4, 2.5) and "depth.Z" in read.channels()

    def reopened() -> bool:
        name, script = retimed(plain, timingOutputSpeed=0.25).name(), str(folder / "saved.nk")
        nuke.scriptSaveAs(script, 1)
        nuke.scriptClear()
        nuke.scriptOpen(script)
        return shows(nuke.toNode(name), 4, 1.75)

    return {
        "an in-between frame": lambda: shows(retimed(plain), 4, 2.5),
        "the frame range": lambda: retimed(plain).lastFrame() == 2 * LAST - FIRST,
        "other layers are removed": lambda: "depth.Z" not in retimed(plain).channels(),
        "other layers by STMaps": lambda: shows(retimed(plain, other_layers="blend"), 4, 2.5, "depth.Z"),
        "a dual-exposure plate": lambda: shows(retimed(dual), 4, 2.5, tolerance=0.03),
        "the plate's own files": lambda: shows(retimed(nuke.nodes.Invert(inputs=[plain]), read_files=True), 4, 2.5),
        "Analyse": analysed,
        "a converted TimeWarp": converted,
        "a bake": baked,
        "a saved script": reopened,
    }


def main() -> int:
    nuke.addFormat("256 144 twinshutter_test")
    failures = 0
    with tempfile.TemporaryDirectory(suffix=" [é $x]") as folder:
        for name, check in checks(Path(folder)).items():
            try:
                verdict = "ok" if check() else "FAILED"
            except Exception as error:
                verdict = f"FAILED: {error!r}"
            failures += verdict != "ok"
            print(f"{name:28}{verdict}", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
