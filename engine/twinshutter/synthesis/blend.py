"""The one full-size pass of an output frame."""

from twinshutter.arrays import Pixels
from twinshutter.backends import compute
from twinshutter.sensor.merge import Merged
from twinshutter.synthesis.reversal import Sampling


def blend(start: Merged, end: Merged, sampling: Sampling) -> Pixels:
    """Every channel as the same weighted sum of source pixels (equations 6 and 8 of the dual-exposure paper)."""
    frames = start.sharp, end.sharp
    return compute("blend_frames", start.sharp.shape, *frames, sampling.offsets, sampling.mix, start.beauty)
