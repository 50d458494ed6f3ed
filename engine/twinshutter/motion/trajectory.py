"""One curved path per pixel, fitted to all the evidence."""

from dataclasses import dataclass

import numpy as np

from twinshutter.arrays import Flow, Plane, Planes
from twinshutter.backends import compute
from twinshutter.motion.blocks import shrink, spread
from twinshutter.motion.evidence import Evidence
from twinshutter.motion.flow import Match

# The inverse variance that each bend has before any evidence. Higher orders are rarer.
STIFFNESS = 1.0, 3.0, 100.0


def bend_shapes(share: float) -> tuple[float, float, float]:
    """Three polynomials that are 0 at both frames. The first alone gives the dual-exposure paper's quadratic."""
    bow = share * (share - 1)
    return bow, bow * (share - 0.5), bow * bow


@dataclass(frozen=True)
class Paths:
    """How the pixels of one frame get to the interval's other frame, on the half-size grid."""

    flow: Flow
    bend: Planes  # x and y for each of `bend_shapes`
    priority: Plane

    @classmethod
    def of(cls, match: Match, bend: Planes) -> "Paths":
        """`bend` is given for blocks."""
        return cls(match.flow, spread(bend, shrink(match.flow), match.flow), match.priority)

    def moved(self, share: float) -> Flow:
        """How far each pixel has come after this share of the time."""
        return compute("follow_paths", self.flow.shape, self.flow, self.bend, share, *bend_shapes(share))


def fit_bend(evidence: list[Evidence], blocks: tuple[int, ...], stiffness: tuple[float, ...] | None = None) -> Planes:
    """The weighted form of the paper's least squares (equations 2 to 5). Without evidence, a path stays straight."""
    stiffness = stiffness or STIFFNESS
    # Each row holds three coefficients, then the right-hand sides of x and y.
    system = np.zeros((3, 5, *blocks))
    system[:, :3] = np.diag(stiffness)[..., None, None]
    for item in evidence:
        shapes = bend_shapes(item.share)
        weighted = np.stack([*(shape * item.confidence for shape in shapes), *item.deviation * item.confidence])
        for row, shape in zip(system, shapes, strict=True):
            row += shape * weighted
    for pivot in range(3):
        system[pivot] /= system[pivot, pivot].copy()
        for other in {0, 1, 2} - {pivot}:
            system[other, pivot + 1 :] -= system[other, pivot] * system[pivot, pivot + 1 :]
    return system[:, 3:].astype(np.float32).reshape(6, *blocks)
