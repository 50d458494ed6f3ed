"""The frames of a take that motion runs between, and when each was shot."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from statistics import median

_LONGEST_CADENCE = 12  # frames from one added repeat to the next
_SKIPPED = 1.5  # how many times as far things move after a repeat that stands in for a lost frame, at least


@dataclass(frozen=True)
class Keys:
    """Keys are indexed on from the first frame's number, so where none is left out an index is a frame's number."""

    numbers: Sequence[int]
    times: Sequence[Fraction | int]
    spans: Mapping[int, int] = field(default_factory=dict)  # frame periods after an index, where they are not 1

    @classmethod
    def of(cls, runs: Sequence[range]) -> "Keys":
        """A gap between runs is one long interval."""
        if len(runs) == 1:
            return cls(runs[0], runs[0])
        numbers = [number for run in runs for number in run]
        return cls(numbers, numbers, _spans(numbers, set()))

    @property
    def indices(self) -> range:
        return range(self.numbers[0], self.numbers[0] + len(self.numbers))

    def number(self, index: int) -> int:
        return self.numbers[index - self.numbers[0]]

    def position(self, time: Fraction) -> Fraction:
        """A time as an index and a share of the interval after it."""
        place = bisect_right(self.times, time) - 1
        if place == len(self.times) - 1:
            return Fraction(self.indices[-1])
        return self.numbers[0] + place + (time - self.times[place]) / (self.times[place + 1] - self.times[place])

    def span_after(self, number: int) -> int:
        return self.spans.get(self.numbers[0] + bisect_right(self.numbers, number) - 1, 1)

    def padding(self, repeats: Set[int], travel: Callable[[int], float]) -> frozenset[int]:
        """The repeated frames that were added to raise the frame rate. The others stand in for lost frames.

        `travel` says how far things move in the interval after an index.
        """
        left_out = {index for index in self.indices if self.number(index) in repeats}
        moving = {index for index in self.indices[:-1] if index + 1 not in left_out} - left_out

        def was_added(repeat: int) -> bool:
            usual = [travel(index) for index in (repeat - 2, repeat + 1) if index in moving]
            return bool(usual) and repeat in self.indices[:-1] and travel(repeat) < _SKIPPED * median(usual)

        return frozenset(self.number(index) for index in left_out if was_added(index))

    def without(self, repeats: Set[int], added: Set[int]) -> "Keys":
        """A lost frame becomes a gap. The frames between two added ones are spread evenly over their time."""
        numbers = [self.numbers[0], *(number for number in self.numbers[1:] if number not in repeats)]
        times = [number + Fraction(int(number + 1 in added), 2) for number in numbers]
        times[0] = Fraction(numbers[0])
        anchors = [0, *(place for place, number in enumerate(numbers) if number + 1 in added), len(numbers) - 1]
        for first, last in pairwise(anchors if added else ()):
            if last - first <= _LONGEST_CADENCE and numbers[last] - numbers[first] <= last - first + 1:
                for place in range(first + 1, last):
                    times[place] = times[first] + (times[last] - times[first]) * (place - first) / (last - first)
        return Keys(numbers, times, _spans(numbers, added))


def _spans(numbers: Sequence[int], added: Set[int]) -> dict[int, int]:
    steps = (after - before - (before + 1 in added) for before, after in pairwise(numbers))
    return {index: step for index, step in enumerate(steps, numbers[0]) if step != 1}
