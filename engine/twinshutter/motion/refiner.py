"""The flow refiner: a network that lets each pixel choose among its own flow and those around it, and ranks its depth.

As in PWC-Net, it reads the cost of each choice from the warped frame. Its cost volume is sparse and spans only motions
that are present nearby, which is what edges, occlusions and thin things need, at any speed.
"""

import functools
from dataclasses import replace

import numpy as np

from twinshutter.arrays import Pixels, Planes, half_size
from twinshutter.backends import compute_kept, fetched, kept, launch, scratch
from twinshutter.models.network import Network
from twinshutter.motion.flow import Match, matches_of
from twinshutter.motion.proxy import tones_as_pixels
from twinshutter.motion.splat import splat

CANDIDATES, OWN_LOGIT = 13, 7.0  # as in csrc/kernels/refiner.h
MOST_PROMOTION = 3.5  # the logarithm of the factor by which a priority may rise or fall


def refined(start: Planes, end: Planes, matches: tuple[Match, Match], network: Network) -> tuple[Match, Match]:
    chosen = [choice.by(network) for choice in choices(start, end, *matches)]
    checked = matches_of(start, end, chosen[0][:2], chosen[1][:2])
    forward, backward = (
        replace(new, priority=old.priority * np.exp(planes[2].clip(-MOST_PROMOTION, MOST_PROMOTION)))
        for old, new, planes in zip(matches, checked, chosen, strict=True)
    )
    return forward, backward


class Choice:
    """One direction of a pair, on the network's grid of 2x2 blocks."""

    def __init__(self, start: Pixels, end: Pixels, match: Match, opposite: Match) -> None:
        self.match, self.grid = match, half_size(match.priority.shape)
        sums = splat(opposite.flow, opposite.priority)
        self._reversed = compute_kept("reverse_splats", (3, *match.priority.shape), sums, match.flow)
        self._packed = compute_kept("pack_vectors", (*self.grid, 8), match.flow)
        self._inputs = start, end, self._packed, kept(opposite.flow), self._reversed

    def by(self, network: Network) -> Planes:
        """The flow, and the logarithm of a factor on the priority."""
        chosen = scratch(self._reversed.shape)
        network(self.grid, self.describe, functools.partial(self.apply, chosen))
        return fetched(chosen)

    def describe(self, features: Pixels, left: int, top: int) -> None:
        launch("describe_candidates", features, left, top, *self._inputs)

    def apply(self, chosen: Planes, outputs: Pixels, left: int, top: int) -> None:
        launch("choose_candidates", outputs, left, top, chosen, self._packed, self._reversed)


def choices(start: Planes, end: Planes, forward: Match, backward: Match) -> tuple[Choice, Choice]:
    first, second = tones_as_pixels(start), tones_as_pixels(end)
    return Choice(first, second, forward, backward), Choice(second, first, backward, forward)
