"""Nuke runs this at every start, also on render nodes, before it looks for OpenFX plug-ins."""

import os

_installed_in = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))  # beside the bundle
_searched = [folder for folder in os.environ.get("OFX_PLUGIN_PATH", "").split(os.pathsep) if folder]
if _installed_in not in _searched:
    os.environ["OFX_PLUGIN_PATH"] = os.pathsep.join([*_searched, _installed_in])
