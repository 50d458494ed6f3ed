"""One curved path per pixel, fitted to all the evidence."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twinshutter.arrays import Flow, Numbers, Places, Plane, Planes, Sums
from twinshutter.backends import compute_kept, fetched, kept
from twinshutter.motion.blocks import spread
from twinshutter.motion.evidence import Evidence
from twinshutter.motion.flow import Match
from twinshutter.motion.splat import largest, splat

# The inverse variance that each bend has before any evidence. Higher orders are rarer.
STIFFNESS = 1.0, 3.0, 100.0


def bend_shapes(share: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """Three polynomials that are 0 at both frames. The first alone gives the dual-exposure paper's quadratic."""
    bow = share * (share - 1)
    return bow, bow * (share - 0.5), bow * bow


@dataclass(frozen=True)
class Paths:
    """How the pixels of one frame get to the interval's other frame, on the half-size grid."""

    flow: Flow
    bend: Planes  # x and y for each of `bend_shapes`
    priority: Plane
    flyers: Places  # the pixels of small things that cross their surroundings

    @classmethod
    def of(cls, match: Match, bend: Planes) -> "Paths":
        """`bend` is given for blocks."""
        return cls(match.flow, spread(bend, match.block_flow, match.flow), match.priority, match.flyers)

    def moved(self, share: float) -> Flow:
        """How far each pixel has come after this share of the time."""
        return fetched(self._moved(share))

    def landed(self, share: float) -> tuple[Flow, Sums]:
        """That, and its splat. Both stay on the device."""
        moved = self._moved(share)
        reach = sum(abs(part) * rise for part, rise in zip((share, *bend_shapes(share)), self._rises, strict=True))
        return moved, splat(moved, kept(self.priority), reach)

    @cached_property
    def _rises(self) -> list[float]:
        """The largest y of the flow and of each bend."""
        return [largest(plane) for plane in (self.flow[1], *self.bend[1::2])]

    def _moved(self, share: float) -> Flow:
        return compute_kept(
            "follow_paths", self.flow.shape, kept(self.flow), kept(self.bend), share, *bend_shapes(share)
        )


def fit_bend(
    evidence: Iterable[Evidence | None], blocks: tuple[int, ...], stiffness: Sequence[float] = STIFFNESS
) -> Planes:
    """Without evidence, a path stays straight."""
    bend = np.zeros((3, 2, *blocks), np.float32)
    if points := [(item.share, item.deviation, item.confidence) for item in evidence if item]:
        bend[:] = least_squares(points, stiffness)
    return bend.reshape(6, *blocks)


def least_squares(points: Sequence[tuple[Numbers, Numbers, Numbers]], stiffness: Sequence[Numbers]) -> list[Numbers]:
    """The three bends for (share, deviation, confidence): the weighted form of the paper's equations 2 to 5."""
    # The upper triangle of the normal equations, with the right-hand side as a fourth column.
    rows = [[stiffness[row] if row == column else 0 for column in range(4)] for row in range(3)]
    for share, deviation, confidence in points:
        factors = *bend_shapes(share), deviation
        for row, column in itertools.combinations_with_replacement(range(4), 2):
            if row < 3:
                rows[row][column] = rows[row][column] + factors[row] * factors[column] * confidence
    for pivot, row in itertools.combinations(range(3), 2):
        factor = rows[pivot][row] / rows[pivot][pivot]
        rows[row][row:] = [
            value - factor * above for value, above in zip(rows[row][row:], rows[pivot][row:], strict=True)
        ]
    bends: list[Numbers] = []
    for row in (2, 1, 0):
        known = sum(value * bend for value, bend in zip(rows[row][row + 1 : 3], bends, strict=True))
        bends.insert(0, (rows[row][3] - known) / rows[row][row])
    return bends
