"""A speed curve over source frames, which keeps a ramp on its action."""

from bisect import bisect_right
from fractions import Fraction
from itertools import accumulate, pairwise
from math import floor

from twinshutter.timing.curve import Curve, Span
from twinshutter.timing.mapping import Time

_TOLERANCE = 1e-12  # of a duration
_RESOLUTION = 10**9  # parts of a frame; rounding to them lets a time that is whole come out whole
_SLOWEST = 1e-6
_GAUSS_LEGENDRE = ((-(0.6**0.5), 5 / 9), (0.0, 8 / 9), (0.6**0.5, 5 / 9))


class InputSpeed:
    """The output time is the integral of 1 / speed over source time: exact where the speed is level, else numerical.

    Raises ValueError if the speed is not above zero throughout the source.
    """

    def __init__(self, curve: Curve, source: range, start: int, backwards: bool = False) -> None:
        first, last = Fraction(source[0]), Fraction(source[-1])
        keys = curve.keys
        if len(keys) > 1 and (keys[-1].x < first or keys[0].x > last):
            raise ValueError(f"its keys lie outside the source frames, {first} to {last}")
        self._curve, self._backwards = curve, backwards
        self._knots = sorted({*map(Fraction, source), *(key.x for key in keys if first < key.x < last)})
        self._end_speeds = [_checked(curve.value(time), float(time)) for time in (first, last)]
        durations = (_duration(curve.span_at(begin), begin, end) for begin, end in pairwise(self._knots))
        self._elapsed = list(accumulate(durations, initial=Fraction(0)))
        self.frames = range(start, start + floor(self._elapsed[-1]) + 1)

    def source_time(self, frame: Time) -> Fraction:
        elapsed, total = Fraction(frame - self.frames.start), self._elapsed[-1]
        elapsed = total - elapsed if self._backwards else elapsed
        if elapsed < 0:
            return self._knots[0] + elapsed * self._end_speeds[0]
        if elapsed >= total:
            return self._knots[-1] + (elapsed - total) * self._end_speeds[1]
        index = bisect_right(self._elapsed, elapsed) - 1
        begin, end = self._knots[index : index + 2]
        span, wanted = self._curve.span_at(begin), elapsed - self._elapsed[index]
        if span.flat or not wanted:
            return begin + wanted * span.value(begin)
        return min(_rounded(_time_after(span, float(begin), float(end), float(wanted))), end)


def _duration(span: Span, begin: Fraction, end: Fraction) -> Fraction:
    speed = _checked(span.value(begin), float(begin))
    if span.flat:
        return (end - begin) / speed
    _checked(span.value(end), float(end))
    return Fraction(_integral(span, float(begin), float(end)))


def _time_after(span: Span, begin: float, end: float, duration: float) -> float:
    """Newton's method, which falls back on bisection when a step leaves the bracket."""
    time, remaining = begin, duration
    for _ in range(64):
        step = remaining * span.estimate(time)
        if abs(step) < 0.01 / _RESOLUTION:
            break
        begin, end = (time, end) if step > 0 else (begin, time)
        following = time + step if begin < time + step < end else (begin + end) / 2
        time, remaining = following, remaining - _integral(span, time, following)
    return time


def _integral(span: Span, begin: float, end: float, depth: int = 12) -> float:
    middle = (begin + end) / 2
    whole, halves = _quadrature(span, begin, end), _quadrature(span, begin, middle) + _quadrature(span, middle, end)
    if not depth or abs(whole - halves) <= 64 * _TOLERANCE * max(abs(halves), 1):  # halving cuts the error 64 times
        return halves
    return _integral(span, begin, middle, depth - 1) + _integral(span, middle, end, depth - 1)


def _quadrature(span: Span, begin: float, end: float) -> float:
    radius, total = (end - begin) / 2, 0.0
    for node, weight in _GAUSS_LEGENDRE:
        time = begin + radius * (1 + node)
        speed = span.estimate(time)
        if speed < _SLOWEST:
            raise _stalled(time)
        total += weight / speed
    return radius * total


def _checked(speed: Fraction, time: float) -> Fraction:
    if speed < _SLOWEST:
        raise _stalled(time)
    return speed


def _stalled(time: float) -> ValueError:
    return ValueError(f"its speed is not above 0 at source time {time:g}; to stop or turn back, use --speed-curve")


def _rounded(time: float) -> Fraction:
    return Fraction(round(time * _RESOLUTION), _RESOLUTION)
