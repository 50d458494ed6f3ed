"""Measures how much brighter the long exposure is than the short one, and the black level at which they meet."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from twinshutter.sensor.model import TILE
from twinshutter.sensor.patches import CLIPPED, SIDE, Patches, cells_of

_LARGEST_OFFSET = 0.07  # a pedestal of 256 in 12 bits, and a margin
_ROUNDS = 12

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
    slope, _, misfit = _fit_line(short, long, through_zero=True)
    free_slope, intercept, free_misfit = _fit_line(short, long, through_zero=False)
    if 0 < free_slope < 1:
        black = intercept / (1 - free_slope)
        # Blur lifts shadows and dims highlights, which mimics a small offset but never fits much better for it.
        if abs(black) < _LARGEST_OFFSET and free_misfit < 0.6 * misfit and free_slope > 1 / 100:
            return Response(1 / free_slope, black)
    return Response(1 / slope if slope > 0 else np.inf)


def _fit_line(short: Values, long: Values, through_zero: bool) -> tuple[float, float, float]:
    """The slope and intercept of short against long, and the typical error.

    The long exposure is the regressor because it is the smoother: given a blurred value, the sharp one scatters evenly
    about it, but not the reverse. A row counts for less the more its cells disagree, which is where things moved.
    """
    x, y = long.mean(axis=1), short.mean(axis=1)
    terms = np.stack([x, np.full_like(x, not through_zero)], axis=1)
    line = np.linalg.lstsq(terms, y)[0]
    for _ in range(_ROUNDS):
        scatter = (short - line[0] * long).var(axis=1)
        variance = scatter + np.quantile(scatter, 0.25) + (1e-5 * np.abs(y).mean()) ** 2 + 1e-20
        error = (y - terms @ line) ** 2 / variance
        root_weight = 1 / np.sqrt(variance * (1 + error / (2 * np.median(error) + 1e-12)))
        line = np.linalg.lstsq(terms * root_weight[:, None], y * root_weight)[0]
    return float(line[0]), float(line[1]), float(np.sqrt(np.median(error)))
