"""Finds which interleave a plate shows, and tells a real one from stripes in the scene."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Pixels
from twinshutter.sensor.model import TILE, Layout, Noise, Pattern, Sensor
from twinshutter.sensor.patches import CLIPPED, SIDE, Patches, cells_of, sample_patches
from twinshutter.sensor.ratio import Readings, Response

_UNEVENNESS = 0.15  # how far positions that should match may differ, as a share of the step between exposures
_DISSENT = 0.15  # the share of lit patches that may show no stripes: burn-ins, and highlights that moved
_LIT, _ENOUGH_PATCHES = 0.02, 8
_RATIO_POWERS = 0.85, 1.25  # a shift of a tenth of a pixel leaves the power 0.75


def candidates(
    pattern: Pattern | None, width: int | None, phase: tuple[int, int] | None, cfa: str | None
) -> Iterator[Sensor]:
    """Every distinct interleave that agrees with what is given and lets both exposures see one colour."""
    patterns: tuple[Pattern, ...] = (pattern,) if pattern else ("columns", "rows", "quad")
    for kind, lines in product(patterns, (width,) if width else (1, 2)):
        along_x = range(1 if kind == "rows" else 2 * lines)
        along_y = range({"columns": 1, "rows": 2 * lines}.get(kind, lines))
        for start in (phase,) if phase else product(along_x, along_y):
            layout = Layout(kind, lines, start)
            sensor = Sensor(layout, cfa=cfa and mosaic_under(layout, cfa))
            if shared_colours(sensor).size:
                yield sensor


def mosaic_under(layout: Layout, cfa: str) -> str:
    """On a Bayer mosaic a one-pixel chequerboard would part green from red and blue, so it means Quad Bayer."""
    if len(cfa) > 4 or (layout.pattern, layout.width) != ("quad", 1):
        return cfa
    return "".join(cfa[y // 2 * 2 + x // 2] for y in range(TILE) for x in range(TILE))


def exposure_colours(sensor: Sensor) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The colour tile of the short and of the long exposure, with -1 where the other one lies."""
    colours, is_short = sensor.colour_tile(), sensor.layout.short_mask()
    if not sensor.layout.interleaved:
        return colours, colours
    return np.where(is_short, colours, -1), np.where(is_short, -1, colours)


def shared_colours(sensor: Sensor) -> NDArray[np.intp]:
    short, long = exposure_colours(sensor)
    return np.intersect1d(short[short >= 0], long)


def mean_tile(patches: Patches) -> NDArray[np.float64]:
    """The sample's mean at each position of the tile, in which the picture cancels and a sensor's pattern stays."""
    finite = patches[np.isfinite(patches).all(axis=(1, 2, 3))]
    mean_patch = np.clip(finite, -1, 1).sum(axis=(0, 1), keepdims=True) / max(finite[..., 0, 0].size, 1)
    return np.reshape(cells_of(mean_patch).mean(axis=(0, 1, 2), dtype=np.float64), (TILE, TILE))


def best_match(tile: NDArray[np.float64], sensors: Iterable[Sensor]) -> Sensor | None:
    """The candidate with the largest step between its exposures, among those that leave the tile otherwise even."""
    best, best_step = None, 1e-4 * np.abs(tile).mean()
    for sensor in sensors:
        short, long = exposure_colours(sensor)
        step = np.mean([tile[long == c].mean() - tile[short == c].mean() for c in shared_colours(sensor)])
        unevenness = max(tile[side == c].std() for side in (short, long) for c in np.unique(side[side >= 0]))
        if step > best_step and unevenness < _UNEVENNESS * step:
            best, best_step = sensor, step
    return best


def is_destroyed(image: Pixels, sensor: Sensor, measured: bool) -> bool:
    """Whether a plate's well-exposed parts show that it lacks the sensor's interleave.

    Unless the ratio was `measured`, the plate need not have that very one.
    """
    patches = sample_patches([image]) - np.float32(sensor.black_offset)
    count, colour = SIDE // TILE, shared_colours(sensor)[0]
    short, long = (
        patches[..., np.tile(side == colour, (count, count))].mean(axis=(1, 2)) for side in exposure_colours(sensor)
    )
    unclipped = patches.max(axis=(1, 2, 3), initial=0) < CLIPPED - sensor.black_offset
    usable = unclipped & (np.maximum(short, long) > _LIT + 8 * sensor.long_noise.read)
    if usable.sum() < _ENOUGH_PATCHES:
        return False
    ratio = float(np.median(long[usable] / np.maximum(short[usable], 1e-9)))
    least, most = (sensor.ratio**power for power in _RATIO_POWERS)
    return not least < ratio < most if measured else ratio < min(least, 1.4)


def columns_or_rows(tile: NDArray[np.float64], sensor: Sensor, response: Response) -> Sensor | None:
    """Settles a one-line interleave on a Bayer mosaic, whose greens read the same for columns as for rows.

    The wrong choice puts red and blue out of balance by the ratio squared. None if both balances are believable.
    """
    layout = sensor.layout
    greens = sensor.colour_tile() == 1
    turned = (
        replace(sensor, layout=Layout("rows" if layout.pattern == "columns" else "columns", 1, phase))
        for phase in (((0, 0), (0, 1)) if layout.pattern == "columns" else ((0, 0), (1, 0)))
    )
    other = next(s for s in turned if np.array_equal(s.layout.short_mask()[greens], layout.short_mask()[greens]))

    def imbalance(choice: Sensor) -> float:
        light = np.maximum(tile - response.black, 1e-9) * np.where(choice.layout.short_mask(), response.ratio, 1)
        red, blue = (light[choice.colour_tile() == colour].mean() for colour in (0, 2))
        return float(max(red / blue, blue / red))

    likely, unlikely = sorted((sensor, other), key=imbalance)
    # Tungsten light on a daylight sensor gives about 3.
    return likely if imbalance(likely) < 6 < imbalance(unlikely) else None


def resembles_mosaic(tile: NDArray[np.float64], sensor: Sensor) -> bool:
    """Whether a chequerboard in a plate of one channel may be only the greens of an ordinary mosaic."""
    if sensor.layout.pattern != "quad" or (sensor.cfa and sensor.layout.width == 2):
        return False
    is_short, colours = sensor.layout.short_mask(), sensor.colour_tile()
    if sensor.cfa:  # taken for Quad Bayer, whose colours show as blocks
        blocks = [tile[~is_short & (colours == colour)].mean() for colour in range(3)]
        return bool(np.ptp(blocks) < 0.03 * np.mean(blocks))
    short, long = tile[is_short], tile[~is_short]
    # Red and blue are seldom alike to 1%, except in a grey scene, where green is under three times as bright.
    return bool(short.std() > 0.01 * short.mean() or long.mean() < 3 * short.mean())


def stripes_fill_frame(readings: Readings, response: Response, noise: Noise) -> bool:
    """Whether nearly every lit patch is striped. Stripes of one brightness on black are a test pattern."""
    short, long = readings.short.mean(axis=1), readings.long.mean(axis=1)
    light = long - response.black
    # A patch's mean has under a quarter of a pixel's noise. Where both exposures clip there is nothing to see.
    lit = (light > max(noise.read, 0.02 * np.quantile(light, 0.95))) & ~(readings.clipped & (short > 0.5))
    if not lit.any():
        return False
    plain = (long - short)[lit] < 0.25 * light[lit] * (1 - 1 / response.ratio)
    low, high = np.quantile(short[lit] - response.black, (0.3, 0.7))
    pattern_on_black = (lit | readings.clipped).mean() < 1 - _DISSENT and high < 1.02 * low
    return bool(plain.mean() < _DISSENT and not pattern_on_black)


def exposures_share_picture(readings: Readings, response: Response, noise: Noise) -> bool:
    """Whether both sets of lines show the scene. The bars of a fence hide it."""
    short, long = (side.ravel() for side in readings.unclipped())
    level = max(long.mean() - response.black, 0)
    floor = 0.01 * level  # differences below this are no picture
    short_spread, long_spread = short.std(), long.std()
    # Blur makes the long exposure the smoother one, but never the rougher one, nor flat beside a detailed short one.
    if long_spread > 3 * response.ratio * short_spread + floor or short_spread > 3 * long_spread + floor:
        return False
    if long_spread < np.sqrt(noise.shot * level + noise.read**2) + floor:
        return True
    slope = np.mean((short - short.mean()) * (long - long.mean())) / long_spread**2
    return bool(slope * response.ratio > 0.4)
