"""Cuts a list of output frames into chunks that share few source intervals."""

from collections.abc import Sequence
from math import floor

from twinshutter.timing.mapping import Timing


def chunk_of(frames: Sequence[int], timing: Timing, index: int, count: int) -> Sequence[int]:
    """Chunks are numbered from 1, and none is empty unless there are more than frames."""
    return frames[_boundary(frames, timing, index - 1, count) : _boundary(frames, timing, index, count)]


def _boundary(frames: Sequence[int], timing: Timing, index: int, count: int) -> int:
    """The even cut, moved by less than half a chunk to where an interval starts."""
    even, reach = index * len(frames) // count, (len(frames) // count - 1) // 2
    if index in (0, count):
        return even

    def starts_interval(place: int) -> bool:
        return floor(timing.source_time(frames[place - 1])) != floor(timing.source_time(frames[place]))

    nearest_first = (even + step for distance in range(reach + 1) for step in (distance, -distance))
    return next(filter(starts_interval, nearest_first), even)
