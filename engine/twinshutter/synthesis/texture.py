"""How well two frames agree where a sampling reads them, which tells the result's confidence and its grain."""

import functools
from collections.abc import Sequence

import cv2
import numpy as np

from twinshutter.arrays import Pixels, Plane
from twinshutter.backends import compute, fetched, kept, launch, scratch
from twinshutter.motion.proxy import Proxy, tone_curve
from twinshutter.synthesis.reversal import Sampling

_WINDOW = 5, 5  # half-size pixels
_HALF_SURE = 0.02  # the difference in tone at which the confidence is a half
_PATCH = 4  # half-size pixels along a patch that changes frame at once; larger than grain, whose look it keeps
_STEADY_CRISPNESS = 0.8  # gives back most of the fine detail that a cubic loses between pixels


def compared(start: Proxy, end: Proxy, sampling: Sampling) -> Pixels:
    """Local means of what `compare_readings` in csrc/kernels/texture.h gives."""
    images = sampling.offsets, kept(start.sharp[0]), kept(end.sharp[0])
    return np.asarray(cv2.blur(compute("compare_readings", images[0].shape, *images, *tone_curve(start, end)), _WINDOW))


def confidence(start: Proxy, end: Proxy, sampling: Sampling) -> Plane:
    """From 0 where the frames show different things, to 1 where they show the same. At half size."""
    return np.asarray(1 / (1 + np.square(compared(start, end, sampling)[..., 0] / _HALF_SURE)), np.float32)


def steadied(start: Proxy, end: Proxy, samplings: Sequence[Sampling]) -> list[Sampling]:
    """Samplings whose result is as sharp and as grainy as a source frame."""
    first, *others = samplings
    agreement = compared(start, end, first)
    differences = agreement[::4, ::4, 0]
    grain = max(float(np.median(differences[differences > 0])) if differences.any() else 0, 1e-7)
    offsets, mix = scratch(first.offsets.shape), scratch((3, *first.mix.shape[1:]))
    launch("steady_sampling", offsets, mix, first.offsets, first.mix, agreement, kept(_turns(*mix.shape[1:])), grain)
    results = [Sampling(offsets, mix[:2], _STEADY_CRISPNESS)]
    for other in others:  # the mean of two samplings would average the grain again
        for array in offsets, mix, other.offsets, other.mix:
            fetched(array)
        same_offsets = other.offsets + (offsets - other.offsets) * mix[2, ..., None]
        results.append(Sampling(same_offsets, other.mix + (mix[:2] - other.mix) * mix[2], _STEADY_CRISPNESS))
    return results


@functools.lru_cache(2)
def _turns(height: int, width: int) -> Plane:
    """The share at which each pixel changes to the end frame: even from 0 to 1, in rounded patches."""
    noise = np.random.default_rng(0).standard_normal((height // _PATCH + 2, width // _PATCH + 2), np.float32)
    smooth = cv2.resize(noise, None, fx=_PATCH, fy=_PATCH, interpolation=cv2.INTER_CUBIC)[:height, :width]
    levels = np.linspace(0, 1, 33)
    return np.asarray(np.interp(smooth, np.quantile(smooth[::2, ::2], levels), levels.clip(0.001, 0.999)), np.float32)
