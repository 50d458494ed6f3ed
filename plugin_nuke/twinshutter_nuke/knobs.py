"""Reading and writing knobs, so that users' text stays text."""

from __future__ import annotations

import html
import os
import re
from typing import Any

import nuke


class NodeError(Exception):
    """Its text is for the artist."""


def knob(node: nuke.Node, name: str) -> Any:
    """Its class depends on the node's, which the stubs cannot know."""
    return node[name]


def plugin_of(group: nuke.Group) -> nuke.Node:
    """The OpenFX node inside, which holds the settings."""
    if not (plugin := group.node("Retime")):
        raise NodeError(f"{group.name()} has lost the Retime node inside it. Make a new Twinshutter node.")
    return plugin


def literal(path: str) -> str:
    """For a knob whose text passes through TCL."""
    return re.sub(r"[\\\[\]$]", r"\\\g<0>", path.replace(os.sep, "/"))


def path_in(node: nuke.Node, name: str) -> str:
    """With its TCL evaluated and its frame pattern kept. A relative one starts in the project's folder."""
    path: str = knob(node, name).getEvaluatedValue()
    return path and os.path.abspath(os.path.join(knob(nuke.root(), "project_directory").evaluate() or "", path))  # noqa: PTH100, PTH118


def plain(text: str) -> str:
    """For a dialog, which would read markup."""
    return html.escape(text, quote=False)


def show_error(error: Exception) -> None:
    nuke.message(plain(str(error)))
