"""Line charts, drawn with OpenCV so that a farm machine needs no plotting library."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle, pairwise

import cv2
import numpy as np

from twinshutter.scenes.preview import FONT, Screen

_WIDTH, _HEIGHT, _LEGEND_ROW = 500, 400, 26  # pixels
_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 480, 55, 330  # a panel's axes
_INK, _GRID = (40, 40, 40), (225, 225, 225)
_COLOURS = (
    (0, 100, 180),
    (220, 110, 0),
    (0, 150, 110),
    (190, 90, 160),
    (90, 170, 230),
    (170, 150, 0),
    (110, 110, 110),
    (200, 40, 40),
    (0, 0, 0),
    (120, 200, 90),
    (120, 70, 20),
)


def panel(
    title: str, lines: Sequence[Mapping[float, float]], marks: Mapping[float, str], span: Sequence[float]
) -> Screen:
    """Each line maps places within `span` to values. `marks` label places, with one or two rows of text."""
    picture = np.full((_HEIGHT, _WIDTH, 3), 255, np.uint8)
    ticks = _ticks([value for line in lines for value in line.values()] or [0])

    def point(place: float, value: float) -> tuple[int, int]:
        x, y = np.interp(place, span, (_LEFT, _RIGHT)), np.interp(value, (ticks[0], ticks[-1]), (_BOTTOM, _TOP))
        return round(float(x)), round(float(y))

    _label(picture, title, (_LEFT + _RIGHT) // 2, _TOP // 2, size=0.65)
    for tick in ticks:
        cv2.line(picture, point(span[0], tick), point(span[1], tick), _GRID)
        _label(picture, f"{tick:g}", _LEFT - 8, point(0, tick)[1], align=1)
    for place, text in marks.items():
        for row, words in enumerate(text.splitlines(), 1):
            _label(picture, words, point(place, 0)[0], _BOTTOM + 22 * row)
    for line, colour in reversed(list(zip(lines, cycle(_COLOURS)))):
        points = [point(*item) for item in line.items()]
        for start, end in pairwise(points):
            cv2.line(picture, start, end, colour, 2, cv2.LINE_AA)
        for centre in points:
            cv2.circle(picture, centre, 4, colour, cv2.FILLED, cv2.LINE_AA)
    return picture


def chart(panels: Iterable[Screen], axis: str, names: Sequence[str]) -> Screen:
    """The panels side by side, over the name of their axis and those of their lines."""
    row_of_panels = np.hstack(list(panels))
    legend = np.full((_LEGEND_ROW * len(names) + 10, row_of_panels.shape[1], 3), 255, np.uint8)
    for row, (name, colour) in enumerate(zip(names, cycle(_COLOURS))):
        y = _LEGEND_ROW * row + _LEGEND_ROW // 2
        cv2.circle(legend, (_LEFT, y), 6, colour, cv2.FILLED, cv2.LINE_AA)
        _label(legend, name, _LEFT + 16, y, align=0)
    _label(legend, axis, row_of_panels.shape[1] // 2, _LEGEND_ROW // 2)
    return np.vstack([row_of_panels, legend])


def _ticks(values: list[float]) -> list[float]:
    """A few round numbers that enclose the values."""
    low, high = min(values), max(values)
    rough = max(high - low, 0.01 * abs(high), 0.005) / 5
    decade = 10.0 ** math.floor(math.log10(rough))
    step = next(decade * multiple for multiple in (1, 2, 5, 10) if decade * multiple >= rough)
    return [step * index for index in range(math.ceil(low / step) - 1, math.floor(high / step) + 2)]


def _label(picture: Screen, text: str, x: int, y: int, size: float = 0.52, align: float = 0.5) -> None:
    """`align` is the share of the text that lies left of x."""
    (width, height), _ = cv2.getTextSize(text, FONT, size, 1)
    cv2.putText(picture, text, (round(x - align * width), y + height // 3), FONT, size, _INK, 1, cv2.LINE_AA)
