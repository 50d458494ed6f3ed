"""Draws quality against the class of motion, as in figure 5 of the dual-exposure paper."""

import math
from itertools import cycle, pairwise
from typing import TypeAlias

import cv2
import numpy as np

from twinshutter.evaluation.report import Report
from twinshutter.scenes.preview import FONT, Screen

Colour: TypeAlias = tuple[int, int, int]

_PANELS = {"psnr": "PSNR (dB)", "ssim": "SSIM", "hdr_psnr": "HDR PSNR (dB)"}
_WIDTH, _HEIGHT, _LEGEND_ROW = 500, 400, 26  # pixels
_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 480, 55, 330  # a panel's axes
_INK, _GRID = (40, 40, 40), (225, 225, 225)
_COLOURS = (0, 100, 180), (220, 110, 0), (0, 150, 110), (190, 90, 160), (90, 170, 230), (170, 150, 0), (110, 110, 110)


def quality_by_class(report: Report) -> Screen:
    colours = dict(zip(report.methods, cycle(_COLOURS)))
    panels = np.hstack([_panel(report, metric, colours) for metric in _PANELS])
    legend = np.full((_LEGEND_ROW * len(colours) + 10, panels.shape[1], 3), 255, np.uint8)
    for row, (method, colour) in enumerate(colours.items()):
        y = _LEGEND_ROW * row + _LEGEND_ROW // 2
        cv2.circle(legend, (_LEFT, y), 6, colour, cv2.FILLED, cv2.LINE_AA)
        _label(legend, method, _LEFT + 16, y, align=0)
    _label(legend, "Motion non-uniformity", panels.shape[1] // 2, _LEGEND_ROW // 2)
    return np.vstack([panels, legend])


def _panel(report: Report, metric: str, colours: dict[str, Colour]) -> Screen:
    panel, classes = np.full((_HEIGHT, _WIDTH, 3), 255, np.uint8), report.by_class
    summaries = [summary for summary in classes.values() if summary.frames] or [report.overall]
    ticks = _ticks([getattr(scores, metric) for summary in summaries for scores in summary.scores.values()])

    def height_of(value: float) -> int:
        return round(float(np.interp(value, (ticks[0], ticks[-1]), (_BOTTOM, _TOP))))

    _label(panel, _PANELS[metric], (_LEFT + _RIGHT) // 2, _TOP // 2, size=0.65)
    for tick in ticks:
        cv2.line(panel, (_LEFT, height_of(tick)), (_RIGHT, height_of(tick)), _GRID)
        _label(panel, f"{tick:g}", _LEFT - 8, height_of(tick), align=1)
    places = {
        name: round(_LEFT + (_RIGHT - _LEFT) * (index + 0.5) / len(classes)) for index, name in enumerate(classes)
    }
    for name, x in places.items():
        _label(panel, name, x, _BOTTOM + 22)
        _label(panel, f"{classes[name].frames} frames", x, _BOTTOM + 44, size=0.42)
    for method, colour in reversed(colours.items()):
        points = [
            (places[name], height_of(getattr(summary.scores[method], metric)))
            for name, summary in classes.items()
            if summary.frames
        ]
        for start, end in pairwise(points):
            cv2.line(panel, start, end, colour, 2, cv2.LINE_AA)
        for point in points:
            cv2.circle(panel, point, 6, colour, cv2.FILLED, cv2.LINE_AA)
    return panel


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
