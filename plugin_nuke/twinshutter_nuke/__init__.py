"""Twinshutter's node for Nuke. It uses only `nuke` and the standard library; the engine runs in another process."""

from __future__ import annotations

import nuke

from twinshutter_nuke.conversion import convert, convert_selected
from twinshutter_nuke.group import create
from twinshutter_nuke.jobs import bake, export_job
from twinshutter_nuke.knobs import NodeError, plain, show_error

__all__ = ["NodeError", "bake", "convert", "create", "export_job", "press"]


def press(button: str, node: nuke.Group | None) -> None:
    """Saved scripts call this, so its arguments never change."""
    try:
        if button == "convert":
            convert_selected(node)
        elif button == "bake" and node:
            bake(node)
        elif node:
            nuke.message(f"Saved the job. Give it to `twinshutter farm`:\n{plain(export_job(node))}")
    except NodeError as error:
        show_error(error)
