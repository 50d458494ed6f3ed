"""Random outlines for cut-outs, as anti-aliased coverage."""

from typing import cast

import cv2
import numpy as np

from twinshutter.arrays import Plane
from twinshutter.scenes.movement import Values

_OVERSAMPLING = 3  # OpenCV's own anti-aliasing widens thin shapes


def filled(outlines: list[Values], height: int, width: int) -> Plane:
    """The union of polygons, each (corner, xy) with the plane's edges at -1 and 1."""
    size = np.array([width, height]) * _OVERSAMPLING
    canvas = np.zeros(size[::-1], np.uint8)
    for outline in outlines:
        cv2.fillPoly(canvas, [np.round((outline + 1) / 2 * (size - 1)).astype(np.int32)], (255,))
    return np.divide(cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA), 255, dtype=np.float32)


def ellipse(height: int, width: int) -> Plane:
    return filled([_around(np.ones(96))], height, width)


def blob(rng: np.random.Generator, height: int, width: int) -> Plane:
    """From a smooth pebble to a ragged bush."""
    harmonics = np.arange(1, 97)
    spectrum = (rng.normal(size=96) + 1j * rng.normal(size=96)) / harmonics ** rng.uniform(0.9, 2.2)
    outline = np.fft.irfft(np.r_[0, spectrum], 384)
    radii = np.exp(rng.uniform(0.1, 0.35) * outline / outline.std())
    return filled([_around(radii / radii.max())], height, width)


def polygon(rng: np.random.Generator, height: int, width: int) -> Plane:
    if rng.random() < 0.35:
        return np.ones((height, width), np.float32)
    return filled([_around(rng.uniform(0.55, 1, rng.integers(3, 9)))], height, width)


def strands(rng: np.random.Generator, height: int, width: int) -> Plane:
    """Wires, twigs or the bars of a railing, from side to side."""
    count = rng.integers(1, 7)
    along = np.linspace(-1, 1, 48)
    regular = rng.random() < 0.4
    thickness = rng.uniform(1.8, 7) / height
    outlines = []
    for place in (np.arange(count) + 0.5) / count * 1.4 - 0.7:
        across = place + (0 if regular else rng.uniform(0, 0.25)) * np.sin(
            rng.uniform(0.5, 4) * along + rng.uniform(0, 7)
        )
        upper, lower = (np.column_stack([along, across + side]) for side in (-thickness, thickness))
        outlines.append(np.concatenate([upper, lower[::-1]]))
    return filled(outlines, height, width)


def with_holes(rng: np.random.Generator, coverage: Plane) -> Plane:
    height, width = coverage.shape
    holes = [
        rng.uniform(-0.6, 0.6, 2) + rng.uniform(0.05, 0.35, 2) * _around(rng.uniform(0.7, 1, rng.integers(4, 16)))
        for _ in range(rng.integers(1, 7))
    ]
    return cast(Plane, coverage * (1 - filled(holes, height, width)))


def _around(radii: Values) -> Values:
    angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])
