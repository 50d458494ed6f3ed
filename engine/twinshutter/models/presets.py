"""Which networks each quality runs."""

# In the order of the pipeline, which is also the order in which they are trained.
NAMES = "make_hdr", "make_hdr_mosaic", "flow_refiner", "blur2flow", "nonlinear_motion", "blend", "frame_generation"

PRESETS = {"draft": (), "normal": NAMES[:-1], "best": NAMES}
