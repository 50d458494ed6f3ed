"""Nuke runs this when it starts with its interface."""

import nuke

_time = nuke.menu("Nodes").addMenu("Time")
_time.addCommand("Twinshutter", "import twinshutter_nuke; twinshutter_nuke.create()")
_time.addCommand("Convert to Twinshutter", "import twinshutter_nuke; twinshutter_nuke.press('convert', None)")
