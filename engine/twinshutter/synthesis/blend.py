"""The full-size pass of an output frame."""

from collections.abc import Sequence

from twinshutter.arrays import Pixels
from twinshutter.backends import compute, kept
from twinshutter.sensor.merge import Merged
from twinshutter.synthesis.reversal import Sampling


def blend(start: Merged, end: Merged, samplings: Sequence[Sampling]) -> Pixels:
    """Every channel as the same weighted sum of source pixels (equations 6 and 8 of the dual-exposure paper)."""
    frames = kept(start.sharp), kept(end.sharp)
    results = (
        compute("blend_frames", start.sharp.shape, *frames, s.offsets, s.mix, s.crispness, start.beauty)
        for s in samplings
    )
    mean = next(results)
    for count, result in enumerate(results, 2):
        result -= mean
        result /= count
        mean += result
    return mean


def readings_of(sampling: Sampling, shape: tuple[int, ...]) -> Pixels:
    """At full size: the position in the start frame, that in the end frame, and the end frame's share."""
    return compute("list_readings", (*shape[:2], 5), sampling.offsets, sampling.mix)
