"""How close a frame is to the truth. Both are linear light, in which 1 is the clip's white."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import cast

import cv2
import numpy as np

from twinshutter.arrays import Pixels

BEST_PSNR = 100.0  # dB; stands for identical pictures, so that means and JSON stay finite
_MU = 5000  # the compression that HDR deghosting papers score with
_WINDOW, _SIGMA = 11, 1.5  # pixels; SSIM's usual Gaussian window
_STEADY_MEAN, _STEADY_VARIANCE = 0.01**2, 0.03**2  # SSIM's usual C1 and C2


@dataclass(frozen=True)
class Scores:
    psnr: float
    ssim: float
    hdr_psnr: float


def score(result: Pixels, truth: Pixels) -> Scores:
    shown, true = to_srgb(result), to_srgb(truth)
    peak = max(float(truth.max()), 1)
    return Scores(psnr(shown, true), ssim(shown, true), psnr(mu_law(result / peak), mu_law(truth / peak)))


def mean_scores(scores: Sequence[Scores]) -> Scores:
    return Scores(*np.mean([astuple(each) for each in scores], axis=0).tolist())


def to_srgb(light: Pixels) -> Pixels:
    """What a display shows, from 0 to 1."""
    light = light.clip(0, 1)
    return np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)


def mu_law(light: Pixels) -> Pixels:
    """Close to a logarithm, with 1 at 1. It does not clip there, so an overshoot costs."""
    return cast(Pixels, np.log1p(_MU * np.maximum(light, 0)) / math.log1p(_MU))


def psnr(one: Pixels, other: Pixels) -> float:
    """For a peak of 1."""
    error = float(np.mean(np.square(one - other), dtype=np.float64))
    return -10 * math.log10(max(error, 10 ** (-BEST_PSNR / 10)))


def ssim(one: Pixels, other: Pixels) -> float:
    """The mean over channels, and over the windows that lie wholly inside the picture, where any do."""

    def local(values: Pixels) -> Pixels:
        return cast(Pixels, cv2.GaussianBlur(values, (_WINDOW, _WINDOW), _SIGMA))

    mean, other_mean = local(one), local(other)
    product, squares = mean * other_mean, mean**2 + other_mean**2
    brightness = (2 * product + _STEADY_MEAN) / (squares + _STEADY_MEAN)
    covariance, variances = local(one * other) - product, local(one**2 + other**2) - squares
    similarity = brightness * (2 * covariance + _STEADY_VARIANCE) / (variances + _STEADY_VARIANCE)
    inside = similarity[_WINDOW // 2 : -(_WINDOW // 2), _WINDOW // 2 : -(_WINDOW // 2)]
    return float((inside if inside.size else similarity).mean(dtype=np.float64))
