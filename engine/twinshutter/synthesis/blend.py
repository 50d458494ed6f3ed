"""The one full-size pass of an output frame."""

from twinshutter.arrays import Pixels
from twinshutter.backends import compute
from twinshutter.sensor.merge import Merged
from twinshutter.synthesis.reversal import Sampling

P = dict(a=-0.5, tol=0.25)


def blend(start: Merged, end: Merged, sampling: Sampling) -> Pixels:
    """Every channel as the same weighted sum of source pixels (equations 6 and 8 of the dual-exposure paper)."""
    return compute(
        "blend_frames", start.sharp.shape, start.sharp, end.sharp, sampling.offsets, sampling.end_share, start.beauty, P["a"], P["tol"]
    )
