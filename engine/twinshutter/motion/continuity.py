"""Whether one frame continues another, from thumbnails: cuts and repeated frames."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from twinshutter.arrays import Pixels, Plane, half_size
from twinshutter.backends import compute
from twinshutter.sensor.model import Plate

_WIDTH, _HEIGHT = 128, 72
_PATCH, _REACH = (24, 32), (18, 32)  # rows and columns of a thumbnail
_FLAT = 0.02  # a patch whose logarithms vary by less has nothing to match
_UNLIKE = 0.6  # a likeness below this may be a cut
_LEAST_CHANGE = 0.02  # in the logarithm; less may be noise


@dataclass(frozen=True)
class Step:
    """From one frame to the next."""

    likeness: float  # of their detail, wherever that moved and however it is lit: about 0.4 by chance, and at most 1
    recolouring: float  # the share of the picture whose colour is new
    change: float  # of the pixels that change most


def thumbnail(plate: Plate) -> Pixels:
    """Small enough to average an interleave, a mosaic and grain away."""
    image, channels = plate.pixels, plate.beauty
    for _ in range(2):
        image, channels = compute("halve", (*half_size(image.shape), 4), image, channels, np.inf), 3
        if image.shape[1] < 2 * _WIDTH:
            break
    for size in (_WIDTH, len(image)), (_WIDTH, _HEIGHT):  # OpenCV averages only if neither axis grows
        image = np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    return image[..., :3].clip(0, 1e9)


def step_between(start: Pixels, end: Pixels) -> Step:
    toe = 0.1 * float(start.mean() + end.mean()) / 2 + 1e-20
    first, second = (np.log1p(image / np.float32(toe)) for image in (start, end))
    change = float(np.partition(np.abs(first - second).ravel(), -6)[-6])
    overlap = np.minimum(_colours(first), _colours(second)).sum()
    return Step(_likeness(_detail(start), _detail(end), change), 1 - float(overlap), change)


def is_cut(step: Step, around: Sequence[Step]) -> bool:
    """`around` are the steps next to it. A whip pan or a flash upsets one of those as well."""
    if step.likeness >= _UNLIKE:
        return False
    sudden = all(other.likeness > max(step.likeness + 0.2, _UNLIKE + 0.05) for other in around)
    return sudden or all(step.recolouring > 3 * other.recolouring + 0.1 for other in around)


def is_repeat(step: Step, around: Sequence[Step]) -> bool:
    """Whether nothing changes here, while things move in the steps next to it."""
    return bool(around) and all(other.change > 6 * step.change + _LEAST_CHANGE for other in around)


def _colours(tones: Pixels) -> Plane:
    counts = cv2.calcHist([np.minimum(tones, 3.99)], [0, 1, 2], None, [8] * 3, [0, 4] * 3)
    return np.asarray(counts / counts.sum(), np.float32)


def _detail(image: Pixels) -> Plane:
    light = image.sum(axis=2)
    tones = np.log1p(light / np.float32(0.1 * float(light.mean()) + 1e-20))
    return np.asarray(cv2.GaussianBlur(tones, (0, 0), 0.6) - cv2.GaussianBlur(tones, (0, 0), 2), np.float32)


def _likeness(start: Plane, end: Plane, change: float) -> float:
    if_flat = 1 if change < 5 * _LEAST_CHANGE else _UNLIKE + 0.01  # the blur of a whip pan proves nothing
    scores, weights = [], []
    for top, left in itertools.product(range(0, _HEIGHT, _PATCH[0]), range(0, _WIDTH, _PATCH[1])):
        place = np.s_[top : top + _PATCH[0], left : left + _PATCH[1]]
        around = np.s_[
            max(top - _REACH[0], 0) : place[0].stop + _REACH[0], max(left - _REACH[1], 0) : place[1].stop + _REACH[1]
        ]
        # From whichever frame matches better, since things leave and enter the picture.
        found = [
            float(cv2.matchTemplate(other[around], own[place], cv2.TM_CCOEFF_NORMED).max())
            for own, other in ((start, end), (end, start))
            if own[place].std() > _FLAT
        ]
        scores.append(max(found, default=if_flat))
        weights.append(1 if found else 0.15)
    return float(np.average(scores, weights=weights))
