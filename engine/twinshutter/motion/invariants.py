"""Features of vectors on the block grid that do not change when the picture is turned or mirrored."""

import cv2
import numpy as np

from twinshutter.arrays import Flow, Plane, Planes
from twinshutter.motion.blocks import shrink

_TINY = 0.02  # half-size pixels


def length(vectors: Flow) -> Plane:
    return np.asarray(np.sqrt(vectors[0] * vectors[0] + vectors[1] * vectors[1]), np.float32)


def logarithm(values: Plane, least: float, typical: float) -> Plane:
    return np.asarray(np.log((np.abs(values) + least) / typical) / 2, np.float32)


def log_length(vectors: Flow) -> Plane:
    return logarithm(length(vectors), _TINY, 0.3)


def cosine(first: Flow, second: Flow) -> Plane:
    return np.asarray((first[0] * second[0] + first[1] * second[1]) / (length(first) * length(second) + _TINY**2))


def roughness(vectors: Flow) -> Plane:
    return log_length(np.stack([cv2.Laplacian(plane, -1) for plane in vectors]))


def block_contrast(tones: Planes) -> Plane:
    """The standard deviation of the luma within each block."""
    mean, mean_square = shrink(np.stack([tones[0], tones[0] * tones[0]]))
    return np.asarray(np.sqrt(np.abs(mean_square - mean * mean)), np.float32)


def as_features(planes: list[Plane]) -> Planes:
    """Bounded, whatever the plate held."""
    features = np.stack(planes, dtype=np.float32)
    return np.fmin(np.fmax(features, -8, out=features), 8, out=features)
