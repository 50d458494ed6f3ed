"""Measures an exposure's noise from the flattest places at each brightness."""

import numpy as np
from numpy.typing import NDArray

from twinshutter.sensor.model import TILE, Noise
from twinshutter.sensor.patches import SIDE, Patches

_BLOCK = 4  # samples along a side
_MOST_BLOCKS = 12000
_LEVELS = 8
_FLATTEST = 0.1  # the share of each level's blocks that is taken to show no picture
_FEWEST_FLAT = 8  # blocks at one level

_FREQUENCY = np.add.outer(np.arange(_BLOCK), np.arange(_BLOCK)).ravel()
_COSINES = np.cos(np.pi * np.outer(np.arange(_BLOCK) + 0.5, np.arange(_BLOCK)) / _BLOCK)
_COSINES /= np.linalg.norm(_COSINES, axis=0)
_DCT = np.kron(_COSINES, _COSINES)


def measure_noise(patches: Patches, colours: NDArray[np.intp], black: float, clip: float) -> Noise | None:
    """The noise of the tile positions whose entry in `colours` is not negative; None if nothing shows it.

    Low frequencies choose the flat blocks and high frequencies give their variance. For white noise the two are
    independent, so the choice does not bias the result.
    """
    blocks = _blocks(patches, colours)
    blocks = blocks[(blocks < clip).all(axis=1) & blocks.any(axis=1)]  # exact zeros are a matte, not a measurement
    if len(blocks) < _FEWEST_FLAT:
        return None
    levels = np.maximum(blocks.mean(axis=1) - black, 0)
    power = np.einsum("bs,sf->bf", blocks, _DCT) ** 2
    picture = power[:, (_FREQUENCY > 0) & (_FREQUENCY < _BLOCK)].sum(axis=1)
    grain = power[:, _FREQUENCY >= _BLOCK].mean(axis=1)
    points = []
    for group in np.array_split(np.argsort(levels), min(_LEVELS, len(blocks) // _FEWEST_FLAT)):
        flat = group[np.argsort(picture[group])[: max(_FEWEST_FLAT, int(_FLATTEST * len(group)))]]
        points.append((levels[flat].mean(), grain[flat].mean()))
    return _fit_variance(*np.transpose(points))


def _blocks(patches: Patches, colours: NDArray[np.intp]) -> NDArray[np.float64]:
    """Blocks of the nearest samples that share a colour and an exposure, one to a row."""
    step_y, step_x = (
        next(step for step in (1, 2, TILE) if np.array_equal(colours, np.roll(colours, step, axis))) for axis in (0, 1)
    )
    wanted = colours[:step_y, :step_x] >= 0
    per_patch = patches.shape[1] * SIDE**2 // _BLOCK**2 * wanted.mean()
    patches = patches[:: int(len(patches) * per_patch / _MOST_BLOCKS) + 1]
    split = patches.reshape(-1, SIDE // _BLOCK // step_y, _BLOCK, step_y, SIDE // _BLOCK // step_x, _BLOCK, step_x)
    return split.transpose(3, 6, 0, 1, 4, 2, 5)[wanted].reshape(-1, _BLOCK**2).astype(np.float64)


def _fit_variance(levels: NDArray[np.float64], variances: NDArray[np.float64]) -> Noise:
    """Least relative error, which follows the lowest points: leftover picture only ever adds variance."""
    if variances.min() <= (1e-6 * levels.max()) ** 2:  # float32's rounding
        return Noise()
    terms = np.stack([levels, np.ones_like(levels)], axis=1) / variances[:, None]
    if levels.max() <= 1.5 * levels.min():  # one brightness cannot tell the two kinds of noise apart
        return Noise(read=float(np.sqrt(variances.mean())))
    ones = np.ones_like(levels)
    shot, floor = np.linalg.lstsq(terms, ones)[0]
    if shot < 0:
        shot, floor = 0, np.linalg.lstsq(terms[:, 1:], ones)[0][0]
    elif floor < 0:
        shot, floor = np.linalg.lstsq(terms[:, :1], ones)[0][0], 0
    return Noise(float(shot), float(np.sqrt(floor)))
