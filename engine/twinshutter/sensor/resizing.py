"""Recognises an interleave that was resized, and so no longer falls on whole pixels."""

from collections.abc import Sequence

import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.sensor.patches import CLIPPED, SIDE, sample_patches

_LENGTH = 48  # pixels across the stripes
_LONGEST_PERIOD = 8  # pixels: a two-line interleave at twice its size
_FAINTEST = 0.04  # amplitude over mean brightness


def shows_resized_interleave(images: Sequence[Pixels]) -> bool:
    """Whether fine upright or level stripes of one period scale the picture throughout the frame."""
    return _columns_ripple(images) or _columns_ripple([image.transpose(1, 0, 2) for image in images])


def _columns_ripple(images: Sequence[Pixels]) -> bool:
    if images[0].shape[1] < _LENGTH or images[0].shape[0] < SIDE:
        return False
    middle = images[0].shape[2] // 2
    strips = sample_patches([image[..., middle : middle + 1] for image in images], SIDE, _LENGTH, along=8)[:, 0]
    strips = strips[np.isfinite(strips).all(axis=(1, 2))].astype(np.float64)
    profiles = strips.mean(axis=1)
    levels = profiles.mean(axis=1)
    usable = (levels > 0.02 * levels.max(initial=0)) & (profiles.min(axis=1) < CLIPPED)
    if not usable.any():
        return False
    strips, profiles = strips[usable], profiles[usable]
    spectra = np.abs(np.fft.rfft(profiles * np.hanning(_LENGTH)))
    everywhere = np.quantile(2 * spectra / spectra[:, :1], 0.15, axis=0)[_LENGTH // _LONGEST_PERIOD :]
    if everywhere.max() < max(_FAINTEST, 5 * np.median(everywhere)):
        return False

    # Exposure scales the picture, so dark and bright lines show it alike. A fence's bars show none of it.
    period = profiles[:, :_LONGEST_PERIOD]
    dark, bright = (strips[np.arange(len(strips)), :, line].ravel() for line in (period.argmin(1), period.argmax(1)))
    measured = (dark > 0) & (bright > 0) & (bright < CLIPPED)
    if measured.sum() < SIDE:
        return False
    (dark_variance, shared), (_, bright_variance) = np.cov(np.log(dark[measured]), np.log(bright[measured]))
    return bool(bright_variance > 0.02**2 and shared > 0.4 * max(dark_variance, bright_variance))
