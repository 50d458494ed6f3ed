"""What cut-outs are cut from, and a source of it that needs no files."""

from collections.abc import Callable
from typing import TypeAlias, cast

import cv2
import numpy as np

from twinshutter.arrays import Pixels, Plane

# Gives a new linear RGB picture of a height and width, with mid-grey near 0.18.
Pictures: TypeAlias = Callable[[np.random.Generator, int, int], Pixels]


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def clouds(rng: np.random.Generator, height: int, width: int, scale: float, persistence: float = 0.6) -> Plane:
    """Fractal noise of about unit spread, whose largest features are `scale` pixels across."""
    total = np.zeros((height, width), np.float32)
    weight = np.sqrt(1 - persistence**2)
    while scale >= 2:
        coarse = rng.standard_normal((int(height / scale) + 3, int(width / scale) + 3), np.float32)
        total += np.float32(weight) * cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
        scale, weight = scale / 2, weight * persistence
    return total


def procedural_picture(rng: np.random.Generator, height: int, width: int) -> Pixels:
    """Overlapping leaves of every size under mottled light, which has the edges and the spectrum of a photograph."""
    palette = np.clip(rng.uniform(70, 170, (6, 1)) + rng.normal(0, 30, (6, 3)), 20, 235)
    canvas = np.full((height, width, 3), palette[0], np.uint8)
    radii = np.sort(2.5 / np.sqrt(rng.uniform(0.002, 1, height * width // 150 + 3)))[::-1]
    centres = rng.integers((width, height), size=(len(radii), 2))
    axes = np.ceil(radii[:, None] * rng.uniform(0.4, 1.6, (len(radii), 2))).astype(int)
    colours = palette[rng.integers(len(palette), size=len(radii))] * rng.uniform(0.6, 1.3, (len(radii), 1))
    for centre, size, colour in zip(centres.tolist(), axes.tolist(), colours.tolist(), strict=True):
        cv2.ellipse(canvas, centre, size, rng.uniform(0, 180), 0, 360, colour, cv2.FILLED, cv2.LINE_AA)
    light = np.exp(0.3 * clouds(rng, height, width, 48, persistence=0.75))
    return cast(Pixels, (canvas / np.float32(255)) ** 2 * light[..., None] * 0.8)
