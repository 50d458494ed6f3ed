"""Bakes a node to disk, and exports it for a farm."""

from __future__ import annotations

import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nuke

from twinshutter_nuke import engine
from twinshutter_nuke.description import chosen_colorspace, described, is_unconverted, plate_of
from twinshutter_nuke.knobs import NodeError, knob, literal, path_in, show_error


def export_job(group: nuke.Group, frames: tuple[int, int] | None = None) -> str:
    """Saves the job file that the node names, and returns its path. `frames` are the first and the last."""
    if not (path := path_in(group, "job_file")):
        raise NodeError('Set "Job file" to a name that ends in .json.')
    job, task = described(group, frames), nuke.ProgressTask("Twinshutter")
    try:
        _save(job, path, task)
    finally:
        del task  # which closes its bar
    return path


def bake(group: nuke.Group, frames: tuple[int, int] | None = None) -> nuke.Node | None:
    """Renders every layer, and makes a Read of the result. With Nuke's interface, that happens in the background."""
    job = described(group, frames)
    make_read = _read_maker(group, job)
    if not nuke.GUI:
        _render(job)
        return make_read()

    def in_background() -> None:
        try:
            _render(job)
            nuke.executeInMainThread(make_read)
        except engine.CancelledError:
            pass
        except NodeError as error:
            nuke.executeInMainThread(show_error, (error,))

    threading.Thread(target=in_background, name="Twinshutter bake", daemon=True).start()
    return None


def _save(job: dict[str, Any], path: str, task: nuke.ProgressTask) -> None:
    task.setMessage("Calibrating, and looking for cuts")
    engine.run(["twinshutter.bridge.export"], {**job, "job": path}, cancelled=task.isCancelled)


def _render(job: dict[str, Any]) -> None:
    task = nuke.ProgressTask("Twinshutter")

    def show(event: dict[str, Any]) -> None:
        if event["event"] == "frame":
            task.setMessage(f"Frame {event['frame']}")
            task.setProgress(100 * event["done"] // event["total"])

    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "job.json"))
        _save(job, path, task)
        engine.run(["twinshutter", "retime", path, "--resume", "--progress", "json"], None, show, task.isCancelled)


def _read_maker(group: nuke.Group, job: dict[str, Any]) -> Callable[[], nuke.Node]:
    """It keeps no node, since the artist may delete any of them meanwhile."""
    plate, (first, last), place = plate_of(group), job["frames"], (group.xpos(), group.ypos() + 100)
    values: dict[str, object] = {"file": literal(job["output"]), "first": first, "last": last}
    values.update(origfirst=first, origlast=last)
    if is_unconverted(plate) and not job["values"]["colorspace"]:
        values.update(raw=knob(plate, "raw").value(), colorspace=chosen_colorspace(plate))
    if job["values"]["output_colorspace"]:
        values.update(raw=True)  # as the node shows it

    def make() -> nuke.Node:
        nuke.root().begin()
        try:
            read: nuke.Node = nuke.nodes.Read()
        finally:
            nuke.root().end()
        for name, value in values.items():
            if value is not None:
                knob(read, name).setValue(value)
        read.setXYpos(*place)
        return read

    return make
