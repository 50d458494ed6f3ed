"""The arcs of small, fast things. They fill no block, so the fit hears too little of them."""

from collections.abc import Sequence

import numpy as np

from twinshutter.motion.flow import Match
from twinshutter.motion.trajectory import Paths


def bend_flyers(paths: Sequence[Paths], matches: Sequence[Match], beyond: Sequence[tuple[Match, float] | None]) -> None:
    """Gives each the parabola through its neighbouring frames. `beyond` leads so many intervals from each frame."""
    for side, (own, match) in enumerate(zip(paths, matches, strict=True)):
        here = own.flyers
        moves = np.rint(match.flow[::-1, here[0], here[1]]).astype(int)
        there = (here + moves).clip(0, np.array(match.flying.shape)[:, None] - 1)
        total, count = np.zeros(here.shape, np.float32), np.zeros(here.shape[1], np.float32)
        # Both frames hear both neighbours, or they would put a thing in two places.
        for frame, (y, x) in ((side, here), (1 - side, there)):
            if neighbour := beyond[frame]:
                outward, distance = neighbour
                seen = matches[frame].flying[y, x] & outward.flying[y, x]
                total += (matches[frame].flow[:, y, x] + outward.flow[:, y, x] / distance) / (1 + distance) * seen
                count += seen
        y, x = here[:, count > 0]
        own.bend[:2, y, x], own.bend[2:, y, x] = total[:, count > 0] / count[count > 0], 0
