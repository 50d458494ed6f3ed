"""Finds the keys of a host's curve from samples of it, since hosts' own keys and integrals cannot be trusted.

The result is exact for what hosts draw between keys on whole frames: steps, lines and cubics.
"""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from twinshutter.hosts.parameters import SAMPLES_IN_A_FRAME

_OFFSETS = np.arange(SAMPLES_IN_A_FRAME) / SAMPLES_IN_A_FRAME
_TO_POWERS = np.linalg.inv(np.vander(_OFFSETS, increasing=True)).T
_SINGLE_ERROR, _DOUBLE_ERROR = 2e-7, 1e-11  # relative; some hosts pass their values through 32 bits
_JUMP = Fraction(1, 10**9)  # frames that a step takes
_SIMPLE = 10**4  # the largest denominator of a fraction that someone may have meant
_LONG_SPAN = 512  # frames; a longer one is split near its middle, which bounds the work

_Span = tuple[int, int, float, float, float, float]  # its first and last frame, and the value and slope at each


def meant_fraction(value: float, tolerance: float | None = None) -> Fraction:
    """A tenth for the float nearest to that, and a third for the nearest to a third."""
    tolerance = abs(value) * _relative_error(np.array([value])) if tolerance is None else tolerance
    simple = Fraction(value).limit_denominator(_SIMPLE)
    return simple if abs(simple - value) <= tolerance else Fraction(round(value * 10**12), 10**12)


def curve_text(samples: NDArray[np.float64], first: int, stops: bool = False) -> str:
    """As Nuke writes it. It is level before its first frame, and after its last it is level too, or 0 if it `stops`."""
    tolerance = float(np.abs(samples).max()) * _relative_error(samples)
    keys: list[list[Fraction]] = []  # the frame, the value, and the slope on each side

    def add(frame: int, value: float, slope: float) -> None:
        x, y, rise = Fraction(first + frame), meant_fraction(value, tolerance), meant_fraction(slope, tolerance / 1e3)
        if keys and keys[-1][0] == x and abs(keys[-1][1] - y) <= 1e3 * tolerance:
            keys[-1][1], keys[-1][3] = y, rise
            return
        if keys and keys[-1][0] == x:
            keys[-1][0] -= _JUMP
        keys.append([x, y, rise if keys else Fraction(0), rise])

    spans = list(_spans(samples.reshape(-1, SAMPLES_IN_A_FRAME), tolerance))
    for start, end, start_value, start_slope, end_value, end_slope in spans:
        add(start, start_value, start_slope)
        if not (stops and end == spans[-1][1] and start_value == start_slope == end_value == end_slope == 0):
            add(end, end_value, end_slope)
    if stops and keys[-1][1]:
        add(spans[-1][1], 0, 0)
    keys[-1][3] = Fraction(0)
    return "{curve " + " ".join("x{} {} s{} t{}".format(*key) for key in keys) + "}"


def _relative_error(values: NDArray[np.float64]) -> float:
    return _SINGLE_ERROR if (values.astype(np.float32) == values).all() else _DOUBLE_ERROR


def _spans(frames: NDArray[np.float64], tolerance: float) -> Iterator[_Span]:
    """Each is one cubic. What is not is split where its frames' own cubics differ most."""
    value, slope, bend, twist = ((frames - frames[:, :1]) @ _TO_POWERS + frames[:, :1] * [1, 0, 0, 0]).T
    end_value, end_slope = value + slope + bend + twist, slope + 2 * bend + 3 * twist
    ends, starts = np.array([end_value, end_slope, bend + 3 * twist, twist]), np.array([value, slope, bend, twist])
    mismatch = np.abs(ends[:, :-1] - starts[:, 1:]).sum(axis=0)
    pending = [(0, len(frames))]
    while pending:
        start, end = pending.pop()
        rise = (frames[end - 1, -1] - value[start]) / (end - start - 1 + _OFFSETS[-1])
        line = start, end, value[start], rise, value[start] + rise * (end - start), rise
        cubic = start, end, value[start], slope[start], end_value[end - 1], end_slope[end - 1]
        if fitting := next((span for span in (line, cubic) if _error(span, frames) <= tolerance), None):
            yield fitting
        elif end - start == 1:
            yield cubic
        else:
            margin = (end - start) // 4 if end - start > _LONG_SPAN else 0
            split = start + margin + 1 + int(mismatch[start + margin : end - margin - 1].argmax())
            pending += [(split, end), (start, split)]


def _error(span: _Span, frames: NDArray[np.float64]) -> float:
    start, end, first, first_slope, last, last_slope = span
    count, samples = end - start, frames[start:end].ravel()
    share = np.arange(len(samples)) / len(samples)
    leaving, arriving = first_slope * count - (last - first), last_slope * count - (last - first)
    fitted = first + share * (last - first + (1 - share) * (leaving * (1 - share) - arriving * share))
    return float(np.abs(fitted - samples).max())
