"""Finds small, fast things, which a coarse-to-fine flow loses: what is unexplained in one frame, in the other."""

import itertools
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Flow, Pixels, Plane
from twinshutter.backends import compute
from twinshutter.motion.polish import Pair

_REACH = 32  # pixels of the pair's grid, which are 4 of the plate's
_LOST = 0.02  # the difference in tone, above twice the median, at which a pixel is unexplained
_WORST_COST = 0.1
_MOST_SEEDS = 0.01  # of the pixels
_RADIUS = 2  # around a find, in which it is offered to the polish, which keeps what fits
_FAST = 3  # pixels a frame


@dataclass(frozen=True)
class Finds:
    places: Pixels  # (x, y)
    moves: Pixels
    plain: NDArray[np.bool_]  # whether there can be no doubt of it

    @property
    def undoubted(self) -> "Finds":
        return Finds(self.places[self.plain], self.moves[self.plain], self.plain[self.plain])

    def over(self, flow: Flow, scale: int = 1) -> Flow:
        """Painted over a flow whose grid is `scale` times as large."""
        result, (x, y) = flow.copy(), self.places.T.astype(int) * scale
        for dy, dx in itertools.product(range(1 - _RADIUS - scale, _RADIUS + 2 * scale - 1), repeat=2):
            rows, columns = (y + dy).clip(0, flow.shape[1] - 1), (x + dx).clip(0, flow.shape[2] - 1)
            result[:, rows, columns] = self.moves.T * scale
        return result

    def restored(self, flow: Flow, coarse: Flow) -> Flow:
        """A flow of twice the size, with the finds that were too small to survive the polish that gave `coarse`."""
        x, y = self.places.T.astype(int)
        around = cv2.blur(np.dstack([*coarse]), (3, 3))[y, x]
        lost = np.abs(around - self.moves).sum(axis=1) > _FAST
        return Finds(self.places[lost], self.moves[lost], self.plain[lost]).over(flow, 2)


def lost_things(pair: Pair, forward: Flow, backward: Flow) -> tuple[Finds, Finds]:
    of_start, of_end = _unexplained(pair, forward), _unexplained(pair.reversed, backward)
    limit = _LOST + 2 * float(np.median(of_start[::4, ::4]))
    seeds = _points((of_start > limit) & (of_start >= cv2.dilate(of_start, np.ones((2, 2)))))
    errors = of_start[seeds[:, 1].astype(int), seeds[:, 0].astype(int)]
    worst = np.argsort(-errors, kind="stable")[: int(of_start.size * _MOST_SEEDS)]
    seeds, errors = seeds[worst], errors[worst]

    found = _best_matches(pair, seeds, of_end > limit / 2)
    cost, of_surroundings = found[:, 2], found[:, 3]
    distinct = (cost < np.minimum(0.6 * errors, 0.99 * _WORST_COST)) & (cost < 0.8 * of_surroundings)
    plain = (cost < 0.2 * np.minimum(errors, of_surroundings)) & (np.abs(found[:, :2]).sum(axis=1) > _FAST)
    seeds, moves, plain = seeds[distinct], found[distinct, :2], plain[distinct]
    returns = _best_matches(pair.reversed, seeds + moves, of_start > limit / 2)[:, :2]
    mutual = np.abs(moves + returns).sum(axis=1) <= 1
    seeds, moves, plain = seeds[mutual], moves[mutual], plain[mutual]
    return Finds(seeds, moves, plain), Finds(seeds + moves, -moves, plain)


def _unexplained(pair: Pair, flow: Flow) -> Plane:
    warped = compute("warp_tones", (4, *flow.shape[1:]), pair.end, flow)
    return np.asarray(cv2.blur(np.abs(warped[:3] - pair.start).sum(axis=0) * warped[3], (3, 3)), np.float32)


def _points(mask: NDArray[np.bool_]) -> Pixels:
    """(x, y) of each."""
    return np.ascontiguousarray(np.argwhere(mask)[:, ::-1], np.float32)


def _best_matches(pair: Pair, seeds: Pixels, targets: NDArray[np.bool_]) -> Pixels:
    if not len(seeds) or not targets.any():
        return np.full((len(seeds), 4), _WORST_COST, np.float32)
    columns, before = np.nonzero(targets)[1].astype(np.int32), np.zeros(targets.size + 1, np.int32)
    np.cumsum(targets, out=before[1:])
    arguments = seeds[:, None], columns[None, None], before[None, None], *pair.padded, _REACH, _WORST_COST
    return compute("search_matches", (len(seeds), 1, 4), *arguments)[:, 0]
