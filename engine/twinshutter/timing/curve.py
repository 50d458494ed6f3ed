"""An animation curve: its value and its integral, in exact fractions."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, pairwise
from typing import TypeVar

Number = TypeVar("Number", Fraction, float)


@dataclass(frozen=True)
class Key:
    x: Fraction
    y: Fraction
    left_slope: Fraction = Fraction(0)  # the first key's carries the curve on before it
    right_slope: Fraction = Fraction(0)  # the last key's carries the curve on after it
    left_handle: Fraction = Fraction(1)  # 1 reaches a third of the way to the neighbouring key
    right_handle: Fraction = Fraction(1)
    holds: bool = False  # whether the value stays until the next key


class Span:
    """The Bezier curve between two keys. x and y are cubics of a parameter that runs from 0 to 1."""

    def __init__(self, start: Key, end: Key) -> None:
        third = (end.x - start.x) / 3
        out, back = third * start.right_handle, third * end.left_handle
        heights = start.y, start.y + out * start.right_slope, end.y - back * end.left_slope, end.y
        self._x = _powers(start.x, start.x + out, end.x - back, end.x)
        self._y = _powers(*[start.y] * 4 if start.holds else heights)
        self._even = not any(self._x[2:])  # x is then in proportion to the parameter
        self.flat = not any(self._y[1:])

    def value(self, x: Fraction) -> Fraction:
        return _polynomial(self._y, self._parameter(x))

    def estimate(self, x: float) -> float:
        """`value` in floating point, which is many times faster."""
        return _polynomial(self._rounded[1], self._estimated_parameter(x))

    def area(self, x: Fraction) -> Fraction:
        """The integral from the span's start to x."""
        return _polynomial(self._area, self._parameter(x))

    @cached_property
    def _area(self) -> list[Fraction]:
        terms = [Fraction(0)] * 7
        for y_power, y in enumerate(self._y):
            for x_power, x in enumerate(self._x):
                if x_power and x and y:
                    terms[y_power + x_power] += y * x * x_power / (y_power + x_power)
        return terms

    @cached_property
    def _rounded(self) -> tuple[list[float], list[float]]:
        return list(map(float, self._x)), list(map(float, self._y))

    def _parameter(self, x: Fraction) -> Fraction:
        if self._even or x in (self._x[0], sum(self._x)):
            return (x - self._x[0]) / sum(self._x[1:])
        return Fraction(self._estimated_parameter(float(x))).limit_denominator(10**12)

    def _estimated_parameter(self, x: float) -> float:
        terms = self._rounded[0]
        if self._even:
            return (x - terms[0]) / terms[1]
        low = 0.0
        for halving in range(1, 53):
            if _polynomial(terms, low + 0.5**halving) <= x:
                low += 0.5**halving
        return low


class Curve:
    """Keys in order of x, with a span between each two and a straight line past either end."""

    def __init__(self, keys: Sequence[Key]) -> None:
        self.keys = keys
        self._places = [key.x for key in keys]
        self._spans: dict[int, Span] = {}

    @classmethod
    def through(cls, points: Sequence[tuple[Fraction, Fraction]]) -> "Curve":
        """Straight lines between the points, and level past the ends."""
        slopes = [Fraction(0), *secants(points), Fraction(0)]
        return cls([Key(*point, *sides) for point, sides in zip(points, pairwise(slopes), strict=True)])

    def value(self, x: Fraction) -> Fraction:
        return self.span_at(x).value(x)

    def integral(self, start: Fraction, end: Fraction) -> Fraction:
        return self._area_to(end) - self._area_to(start)

    def span_at(self, x: Fraction) -> Span:
        return self._span(bisect_right(self._places, x) - 1)

    def _area_to(self, x: Fraction) -> Fraction:
        index = bisect_right(self._places, x) - 1
        return self._areas[max(index, 0)] + self._span(index).area(x)

    @cached_property
    def _areas(self) -> list[Fraction]:
        whole_spans = (self._span(index).area(end) for index, end in enumerate(self._places[1:]))
        return list(accumulate(whole_spans, initial=Fraction(0)))

    def _span(self, index: int) -> Span:
        if index not in self._spans:
            if index < 0:
                self._spans[index] = _line(self.keys[0], self.keys[0].left_slope)
            elif index == len(self.keys) - 1:
                self._spans[index] = _line(self.keys[-1], self.keys[-1].right_slope)
            else:
                self._spans[index] = Span(self.keys[index], self.keys[index + 1])
        return self._spans[index]


def secants(points: Sequence[tuple[Fraction, Fraction]]) -> list[Fraction]:
    """The slope from each point to the next."""
    return [(y1 - y0) / (x1 - x0) for (x0, y0), (x1, y1) in pairwise(points)]


def _line(key: Key, slope: Fraction) -> Span:
    """A straight span, which holds for any x."""
    return Span(Key(key.x, key.y, slope, slope), Key(key.x + 1, key.y + slope, slope, slope))


def _powers(a: Fraction, b: Fraction, c: Fraction, d: Fraction) -> list[Fraction]:
    """A cubic's coefficients, lowest power first, from its Bezier control values."""
    return [a, 3 * (b - a), 3 * (a - 2 * b + c), d - a + 3 * (b - c)]


def _polynomial(terms: Sequence[Number], at: Number) -> Number:
    total = terms[-1]
    for term in terms[-2::-1]:
        total = total * at + term
    return total
