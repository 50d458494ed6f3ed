"""Flow reversal: from where each source pixel goes, to where each output pixel comes from."""

from dataclasses import dataclass

import cv2
import numpy as np

from twinshutter.arrays import Pixels, Planes, Sums
from twinshutter.backends import kept, launch, scratch
from twinshutter.motion.trajectory import Paths

FEATHER = 1.5  # half-size pixels over which one frame hands over to the other


@dataclass(frozen=True)
class Sampling:
    """Where and how an output frame reads its two source frames, on the half-size grid. It stays on the device."""

    offsets: Pixels  # (start x, start y, end x, end y), in that grid's pixels
    mix: Planes  # the end frame's weight, with the rest for the start frame; and a softness, where 0 keeps the detail
    crispness: float = 0.65  # of the cubic between pixels

    @classmethod
    def in_place(cls, grid: tuple[int, ...], share: float) -> "Sampling":
        """A dissolve."""
        mix = np.zeros((2, *grid), np.float32)
        mix[0] = share
        return cls(np.zeros((*grid, 4), np.float32), mix)


@dataclass(frozen=True)
class Reversal:
    time: float  # between 0 (the start frame) and 1 (the end frame)
    paths: tuple[Paths, Paths]
    landed: tuple[Sums, Sums]
    sampling: Sampling


def reverse(start: Paths, end: Paths, time: float) -> Reversal:
    """Splats both frames' paths to a time between them."""
    (start_moved, of_start), (end_moved, of_end) = start.landed(time), end.landed(1 - time)
    offsets, mix = scratch((*start.priority.shape, 4)), np.zeros_like(start.flow)
    launch("resolve_splats", offsets, mix, of_start, of_end, start_moved, end_moved, time)
    y, x = np.hstack([start.flyers, end.flyers])
    vacated = mix[0, y, x]
    cv2.GaussianBlur(mix[0], (0, 0), FEATHER, dst=mix[0])
    mix[0, y, x] = vacated  # a feather there would leave a ghost
    return Reversal(time, (start, end), (of_start, of_end), Sampling(offsets, kept(mix)))
