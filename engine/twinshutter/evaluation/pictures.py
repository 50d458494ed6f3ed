"""Shows where results differ from the truth."""

from dataclasses import dataclass

import cv2
import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.evaluation.metrics import Scores, to_srgb
from twinshutter.scenes.preview import Screen, contact_sheet

_LARGEST_ERROR = 0.25  # of the display's range. It is fixed, so that pictures can be compared.


@dataclass(frozen=True)
class Comparison:
    """One in-between frame by each method, where 1 is the clip's white."""

    frame: int  # of the clip
    plate: Pixels  # the one before it, in sensor values
    truth: Pixels
    results: dict[str, Pixels]
    scores: dict[str, Scores]

    @property
    def psnr(self) -> float:
        """Of the first method."""
        return next(iter(self.scores.values())).psnr


def error_picture(comparison: Comparison) -> Screen:
    """The truth above the plate, then each method's result above its error."""
    above = [(_shown(comparison.truth), f"Truth: frame {comparison.frame}")]
    below = [(_shown(comparison.plate), "The plate before it")]
    for name, result in comparison.results.items():
        above.append((_shown(result), f"{name}: {comparison.scores[name].psnr:.2f} dB"))
        below.append((error_map(result, comparison.truth), f"Error, from black (0) to pale yellow ({_LARGEST_ERROR})"))
    return contact_sheet([above, below])


def error_map(result: Pixels, truth: Pixels) -> Screen:
    error = np.abs(to_srgb(result) - to_srgb(truth)).max(axis=2)
    codes = np.rint(np.minimum(error / _LARGEST_ERROR, 1) * 255).astype(np.uint8)
    return np.array(cv2.applyColorMap(codes, cv2.COLORMAP_INFERNO)[..., ::-1], np.uint8)


def _shown(light: Pixels) -> Screen:
    return np.broadcast_to(np.rint(to_srgb(light) * 255).astype(np.uint8), (*light.shape[:2], 3))
