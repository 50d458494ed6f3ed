"""Timings that follow a curve over output frames. Making one raises ValueError, with the cause, if it cannot apply."""

from bisect import bisect_left
from fractions import Fraction
from math import ceil, floor

from twinshutter.limits import MOST_FRAMES
from twinshutter.timing.curve import Curve
from twinshutter.timing.mapping import Time, held_within, whole_if_nearly


class FrameCurve:
    """The curve is the source time itself. The output runs from its first key to its last."""

    def __init__(self, curve: Curve, start: int | None = None) -> None:
        self._curve = curve
        self.frames = range(ceil(curve.keys[0].x) if start is None else start, floor(curve.keys[-1].x) + 1)
        if not self.frames:
            raise ValueError(f"its last key is before the first output frame, {self.frames.start}")

    def source_time(self, frame: Time) -> Fraction:
        return whole_if_nearly(self._curve.value(Fraction(frame)))


class OutputSpeed:
    """The curve is the speed at each output frame, and the source time is its exact integral."""

    def __init__(self, curve: Curve, source: range, start: int) -> None:
        self._curve, self._source, self._start = curve, source, Fraction(start)
        if len(curve.keys) > 1 and curve.keys[-1].x <= start:
            raise ValueError(f"its keys end before the first output frame, {start}; move them, or pass --start-frame")
        speeds = (curve.value(self._start), *(key.y for key in curve.keys if key.x > start))
        self._origin = source[-1] if next(filter(None, speeds), 0) < 0 else source[0]
        last = next(frame for frame in range(self._horizon(start), start - 1, -1) if not self._overshoot(frame))
        if len(curve.keys) > 1 and last < curve.keys[0].x:
            raise ValueError(f"the output ends at frame {last}, before its first key; move it, or pass --start-frame")
        self.frames = range(start, last + 1)

    def source_time(self, frame: Time) -> Fraction:
        return whole_if_nearly(self._origin + self._curve.integral(self._start, Fraction(frame)))

    def _overshoot(self, frame: int) -> Fraction:
        """How far past the source a frame lies; negative before it."""
        time = self.source_time(frame)
        return time - held_within(self._source, time)

    def _horizon(self, start: int) -> int:
        """A frame after which the time never returns to the source, or stands still."""
        end = self._curve.keys[-1]
        turn = end.x - end.y / end.right_slope if end.right_slope else end.x
        settled = max(start, ceil(end.x), ceil(turn))
        heading = end.right_slope or end.y
        onwards = range(settled, start + MOST_FRAMES + 1)
        count = bisect_left(onwards, True, key=lambda frame: not heading or self._overshoot(frame) * heading > 0)
        if count == len(onwards):
            raise ValueError(f"it runs for over {MOST_FRAMES:,} frames")
        return settled + count
