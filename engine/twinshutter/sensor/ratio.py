"""Measures how much brighter the long exposure is than the short one, and the black level at which they meet."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from twinshutter.sensor.model import TILE
from twinshutter.sensor.patches import CLIPPED, SIDE, Patches, cells_of

_LARGEST_OFFSET = 0.07  # a pedestal of 256 in 12 bits, and a margin
_SMALLEST_OFFSET = 2e-5  # one code in 16 bits
# Standard errors. Blur lifts shadows and dims highlights, which mimicked up to 15 in a hundred takes with no offset.
_OFFSET_EVIDENCE = 20
_ROUNDS = 10

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Readings:
    """What the two exposures read at the same points: one row for each patch and colour that both see."""

    short: Values  # (row, cell)
    long: Values  # (row, cell)
    clipped: NDArray[np.bool_]  # (row,): whether any of the row's long pixels is

    def unclipped(self) -> tuple[Values, Values]:
        return self.short[~self.clipped], self.long[~self.clipped]


@dataclass(frozen=True)
class Response:
    """`long - black = ratio * (short - black)` wherever nothing moves or clips."""

    ratio: float
    black: float = 0.0


def read_exposures(
    short: Patches, long: Patches, short_colours: NDArray[np.intp], long_colours: NDArray[np.intp]
) -> Readings:
    """The colour tiles are negative at positions that belong to the other exposure."""
    short_cells = cells_of(short)
    long_cells = short_cells if long is short else cells_of(long)
    shorts, longs, clipped = [], [], []
    for colour in np.intersect1d(short_colours[short_colours >= 0], long_colours):
        in_short, in_long = short_colours == colour, long_colours == colour
        shorts.append(np.einsum("pcks,s->pck", short_cells, in_short.ravel() / in_short.sum()))
        longs.append(np.einsum("pcks,s->pck", long_cells, in_long.ravel() / in_long.sum()))
        clipped.append(((long >= CLIPPED) & np.tile(in_long, (SIDE // TILE, SIDE // TILE))).any(axis=(2, 3)))
    short_rows, long_rows = (np.reshape(rows, (-1, short_cells.shape[2])) for rows in (shorts, longs))
    finite = np.isfinite(short_rows + long_rows).all(axis=1)
    return Readings(short_rows[finite], long_rows[finite], np.ravel(clipped)[finite])


def measure_response(readings: Readings) -> Response | None:
    """None if no unclipped light shows it. The ratio is infinite if the short exposure shows no light."""
    short, long = readings.unclipped()
    lit = long.any(axis=1)
    short, long = short[lit], long[lit]
    if not len(long) or (long.mean() <= 0 and long.std() < 1e-3):
        return None
    slope, intercept, standard_errors = _fit_line(short, long, through_zero=False)
    spans_levels = long.mean(axis=1).var() > 4 * np.quantile(long.var(axis=1), 0.25)  # more than noise does
    if spans_levels and standard_errors > _OFFSET_EVIDENCE and 1 / 100 < slope < 1:
        black = intercept / (1 - slope)
        if _SMALLEST_OFFSET < abs(black) < _LARGEST_OFFSET:
            return Response(1 / slope, black)
    slope, _, _ = _fit_line(short, long, through_zero=True)
    return Response(1 / slope if slope > 0 else np.inf)


def _fit_line(short: Values, long: Values, through_zero: bool) -> tuple[float, float, float]:
    """The slope and intercept of short against long, and how many standard errors that intercept is from zero.

    Given a blurred value, the sharp one scatters evenly about it, but not the reverse. So the long exposure is the
    regressor, and also sets the weights: a row counts most where it is flat, since motion changes nothing there.
    """
    x, y = long.mean(axis=1), short.mean(axis=1)
    terms = np.stack([x, np.full_like(x, not through_zero)], axis=1)
    detail = long.var(axis=1)
    variance = detail + np.quantile(detail, 0.1) + (1e-4 * np.abs(x).mean()) ** 2
    line = np.linalg.lstsq(terms, y)[0]
    for _ in range(_ROUNDS):
        errors = (y - terms @ line) ** 2 / variance
        typical = np.median(errors) + 1e-12
        root_weight = 1 / np.sqrt(variance * (1 + errors / (6 * typical)))  # Cauchy's weight, against outliers
        weighted = terms * root_weight[:, None]
        line = np.linalg.lstsq(weighted, y * root_weight)[0]
    standard_error = np.sqrt(typical * np.linalg.pinv(weighted.T @ weighted)[1, 1])
    return float(line[0]), float(line[1]), float(abs(line[1]) / (standard_error + 1e-12))
