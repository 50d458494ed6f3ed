"""Which networks each quality runs."""

# In the order of the pipeline, which is also the order in which they are trained.
NAMES = "make_hdr", "make_hdr_mosaic", "flow_refiner", "blur2flow", "nonlinear_motion", "blend", "frame_generation"

# blur2flow does not improve real footage, so it runs only from a folder of weights that holds it.
_BEST = tuple(name for name in NAMES if name != "blur2flow")
PRESETS = {"draft": (), "normal": _BEST[:-1], "best": _BEST}

# Generated scenes are tidier than real ones, so these networks come out too sure. A render scales their outputs.
STRENGTH = {"nonlinear_motion": 0.5, "blend": 0.5, "frame_generation": 0.5}
