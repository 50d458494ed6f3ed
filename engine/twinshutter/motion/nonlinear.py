"""The second paper's nonlinear motion module: a network that decides how the evidence bends each path.

The evidence holds the six flows of a triplet around each of an interval's frames, and their blur. The network sets the
weights of the fit, so it runs once, and its bends serve every time in the interval.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from twinshutter.arrays import Flow, Numbers, Plane, Planes
from twinshutter.models.network import Network, run_on_planes
from twinshutter.motion.blocks import ALIKE, packed, pool, shrink
from twinshutter.motion.evidence import Evidence
from twinshutter.motion.flow import Match
from twinshutter.motion.invariants import as_features, cosine, length, log_length, logarithm, roughness
from twinshutter.motion.trajectory import STIFFNESS, bend_shapes, fit_bend, least_squares

SOURCES = 4  # the own frame's testimony, then the other frame's
OUTPUTS = 3 * SOURCES + 6
_UNSURE = 0.02  # of the confidence around a block; added to its own before that is scaled, so that 0 can be raised too


class Hearing:
    """The evidence for one frame's paths, as the network weighs it."""

    def __init__(self, evidence: Sequence[Evidence | None], match: Match, contrast: Plane) -> None:
        self._evidence, self._match, self._contrast = evidence, match, contrast
        self._motion = match.block_flow
        self.shares = [item.share if item else -1.0 for item in evidence]
        # For each source: the deviation, the steps to its means over a narrow and a wide window, and two confidences.
        self.vectors = np.zeros((SOURCES, 8, *contrast.shape), np.float32)
        for item, planes in zip(evidence, self.vectors, strict=True):
            if item:
                narrow = pool(packed([*item.deviation * item.confidence, item.confidence]), self._motion, (1, 2))
                wide = pool(narrow, self._motion, (4, 8), 2 * ALIKE)
                planes[:2], planes[6], planes[7] = item.deviation, item.confidence, wide[..., 2]
                for sums, step in ((narrow, planes[2:4]), (wide, planes[4:6])):
                    step[:] = sums[..., :2].transpose(2, 0, 1) / (sums[..., 2] + 1e-6) - item.deviation

    def by(self, network: Network) -> Planes:
        outputs = run_on_planes(network, self.features(), OUTPUTS)
        return np.concatenate(weighed_bends(outputs, self.vectors, self.shares), dtype=np.float32)

    def features(self) -> Planes:
        bends = fit_bend(self._evidence, self._contrast.shape).reshape(3, 2, *self._contrast.shape)
        nothing = np.zeros_like(self._contrast)
        planes: list[Plane] = []
        bows: list[Flow | None] = []
        for item, vectors in zip(self._evidence, self.vectors, strict=True):
            if not item:
                planes += [nothing] * 8
                bows.append(None)
                continue
            shapes = bend_shapes(item.share)
            bow, narrow, wide = vectors[:6].reshape(bends.shape) / shapes[0]
            misfit = bow - sum(bend * (shape / shapes[0]) for bend, shape in zip(bends, shapes, strict=True))
            planes += [logarithm(confidence * shapes[0] ** 2, 0.1, 10) for confidence in vectors[6:]]
            planes += [*map(log_length, (bow, narrow, wide, misfit)), cosine(bow, self._motion), cosine(bow, bends[0])]
            bows.append(bow)
        for first, second in itertools.combinations(bows, 2):
            planes.append(nothing if first is None or second is None else _disagreement(first, second))
        planes += [*map(log_length, (self._motion, bends[0], bends[1])), roughness(self._motion), roughness(bends[0])]
        planes += [3 * shrink(self._match.visible[None])[0] - 2, logarithm(self._contrast, 1e-3, 0.01)]
        blur_share = self.shares[1] if self._evidence[1] else 0
        planes += [nothing + value for value in (5 * blur_share, 5 * abs(blur_share), self._evidence[0] is None)]
        return as_features(planes)


def weighed_bends(outputs: Numbers, vectors: Numbers, shares: Sequence[Numbers]) -> list[Numbers]:
    """The outputs are two gates and a confidence for each source, then a stiffness and a gain for each bend."""
    points = []
    for source, share in enumerate(shares):
        (narrow, wide, trust), planes = outputs[3 * source : 3 * source + 3], vectors[source]
        deviation = planes[:2] + narrow.clip(-2, 2) * planes[2:4] + wide.clip(-2, 2) * planes[4:6]
        floor = _UNSURE * planes[7]
        points.append((share, deviation, ((planes[6] + floor) * math.e ** (2 * trust).clip(-8, 3) - floor).clip(min=0)))
    stiffening, gains = outputs[-6:-3], outputs[-3:]
    stiffness = [
        usual * math.e ** (2 * change).clip(-3, 8) for usual, change in zip(STIFFNESS, stiffening, strict=True)
    ]
    return [
        bend * (1 + gain / 2).clip(0, 2) for bend, gain in zip(least_squares(points, stiffness), gains, strict=True)
    ]


def _disagreement(first: Flow, second: Flow) -> Plane:
    return np.asarray(3 * length(first - second) / (length(first) + length(second) + 0.05) - 1.5, np.float32)
