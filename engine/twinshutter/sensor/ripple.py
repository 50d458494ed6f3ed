"""Finds fine stripes that do not repeat with the sensor's tile: a fence, or an interleave that was resized."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Pixels
from twinshutter.sensor.model import TILE, Pattern
from twinshutter.sensor.patches import CLIPPED, SIDE, sample_patches

Ripple: TypeAlias = Literal["fence", "resized"]

_LENGTH = 48  # pixels across the stripes
_LONGEST_PERIOD = 12  # pixels
_FEWEST_STRIPS = 12
_FAINTEST = 0.03  # amplitude over mean brightness


def find_ripples(images: Sequence[Pixels]) -> dict[Pattern, Ripple | None]:
    """The cause of stripes that have one period throughout the frame, along columns and along rows."""
    return {"columns": _upright_ripple(images), "rows": _upright_ripple([image.swapaxes(0, 1) for image in images])}


def _upright_ripple(images: Sequence[Pixels]) -> Ripple | None:
    if images[0].shape[1] < _LENGTH or images[0].shape[0] < SIDE:
        return None
    middle = images[0].shape[2] // 2
    strips = sample_patches([image[..., middle : middle + 1] for image in images], SIDE, _LENGTH, along=8)[:, 0]
    strips = strips[np.isfinite(strips).all(axis=(1, 2))]
    levels = strips.mean(axis=(1, 2), dtype=np.float64)
    usable = (levels > 0.02 * levels.max(initial=0)) & (strips.min(axis=(1, 2)) < CLIPPED)
    if usable.sum() < min(_FEWEST_STRIPS, len(strips) / 2 + 0.5):
        return None
    period = _stray_period(strips[usable] / levels[usable, None, None], may_be_mosaic=images[0].shape[2] == 1)
    if period is None:
        return None
    return "resized" if _scales_picture(strips[usable], period) else "fence"


def _stray_period(strips: NDArray[np.float64], may_be_mosaic: bool) -> float | None:
    """In pixels, for strips whose mean is 1. None if there is none, or the strongest fits the tile."""
    window = np.hanning(_LENGTH)
    spectra = np.fft.rfft((strips.mean(axis=1) - 1) * window * 2 / window.sum())
    everywhere = np.quantile(np.abs(spectra), 0.2, axis=0)
    first = _LENGTH // _LONGEST_PERIOD
    peak = first + int(everywhere[first:].argmax())
    # A picture's own spectrum falls smoothly, so the peak must stand above the frequencies on both sides of it.
    beside = [everywhere[peak + step] for step in (-3, -2, 2, 3) if peak + step < len(everywhere)]
    if everywhere[peak] < max(_FAINTEST, 3.5 * float(np.median(beside))):
        return None
    from_tile = min(abs(peak - _LENGTH // period) for period in (2, TILE))
    in_step = abs(spectra[:, peak].mean()) > 0.85 * np.abs(spectra[:, peak]).mean()
    # An interleave keeps its phase across the frame. The ripple of a mosaic's colours need not.
    if (from_tile == 0 and in_step) or (from_tile <= 1 and may_be_mosaic):
        return None
    return _LENGTH / peak


def _scales_picture(strips: NDArray[np.float32], period: float) -> bool:
    """Exposure scales the picture, so dark and bright lines show it alike. A fence's bars show none of it."""
    profiles = strips[..., : int(period) + 2].mean(axis=1)
    runs = strips.reshape(len(strips), 2, -1, _LENGTH).mean(axis=2)  # quieter than single pixels
    dark, bright = (runs[np.arange(len(runs)), :, line] for line in (profiles.argmin(1), profiles.argmax(1)))
    dark = np.abs(dark)  # a sharp filter rings below zero
    measured = (dark > 0) & (bright > 0.3 * np.median(bright).clip(0)) & (bright < CLIPPED)
    if measured.sum() < _FEWEST_STRIPS:
        return False
    (dark_variance, shared), (_, bright_variance) = np.cov(np.log(dark[measured]), np.log(bright[measured]))
    return bool(bright_variance > 0.02**2 and shared > 0.5 * bright_variance and shared > 0.1 * dark_variance)
