"""The tests' OpenFX host, for the benchmarks."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "ofx_bridge/test_host"))
from driver import PROFILES, Host, Node, build_host

__all__ = ["PROFILES", "Host", "Node", "build_host"]
