"""A take's cuts and repeated frames. Each is judged from the frames next to it, so no chunk has to read the rest."""

from collections.abc import Callable
from functools import lru_cache

from twinshutter.arrays import Pixels
from twinshutter.motion.blocks import shrink
from twinshutter.motion.continuity import Step, is_cut, is_repeat, step_between, thumbnail
from twinshutter.motion.dis import coarse_flow
from twinshutter.motion.invariants import length
from twinshutter.motion.proxy import make_proxy, tone_pair
from twinshutter.render.cache import Cache
from twinshutter.render.keys import Keys
from twinshutter.render.survey import Survey
from twinshutter.render.take import Take
from twinshutter.sensor.merge import Merged
from twinshutter.sensor.model import Plate
from twinshutter.sensor.repair import repaired

_KEPT_STEPS = 256
_TRAVEL_WIDTH = 480  # pixels, at most, on which the size of a motion is measured


class Shots:
    def __init__(self, take: Take, keys: Keys, thumbnails: Callable[[int], Pixels] | None = None) -> None:
        """Without `thumbnails`, the frames are read for them."""
        self._settings, self._keys = take.settings, keys
        self._surveyed = take.survey.cuts if take.survey else None
        thumbnail_of = thumbnails or lru_cache(4)(lambda index: thumbnail(_plate(take, keys, index)))
        self._steps = Cache(lambda index: step_between(thumbnail_of(index), thumbnail_of(index + 1)), _KEPT_STEPS)
        self.cuts: set[int] = set()  # of those met so far: the first frame after each
        self.repeats: set[int] = set()  # likewise: each frame that repeats the one before

    def is_cut(self, interval: int) -> bool:
        cut = self._stated_cut(interval)
        if cut is None and self._surveyed is not None:
            cut = self._keys.number(interval + 1) in self._surveyed
        if cut is None:
            cut = is_cut(*self._steps_around(interval))
        if cut:
            self.cuts.add(self._keys.number(interval + 1))
        return cut

    def is_repeat(self, interval: int) -> bool:
        if repeat := is_repeat(*self._steps_around(interval)):
            self.repeats.add(self._keys.number(interval + 1))
        return repeat

    def continues(self, interval: int, neighbour: int) -> bool:
        """Judged from these two steps alone, which errs towards caution."""
        own, other, cut = self._steps[interval], self._steps[neighbour], self._stated_cut(neighbour)
        cut = is_cut(other, [own]) if cut is None else cut
        return not (cut or is_repeat(own, [other]) or is_repeat(other, [own]))

    def _stated_cut(self, interval: int) -> bool | None:
        first, last = self._keys.number(interval) + 1, self._keys.number(interval + 1)
        cuts, denied = self._settings.cuts, self._settings.not_cuts or ()
        if any(first <= number <= last for number in denied):
            return False
        if any(first <= number <= last for number in cuts.frames):
            return True
        return None if cuts.detected else False

    def _steps_around(self, interval: int) -> tuple[Step, list[Step]]:
        steps = {n: self._steps[n] for n in range(interval - 1, interval + 2) if n in self._keys.indices[:-1]}
        return steps.pop(interval), list(steps.values())


def scan(take: Take, keys: Keys) -> Shots:
    """Reads every frame once."""
    shots = Shots(take, keys)
    for interval in keys.indices[:-1]:
        shots.is_cut(interval)
        shots.is_repeat(interval)
    return shots


def keys_of(take: Take) -> Keys:
    return Keys.of(take.runs).without(*repeats_of(take)) if take.settings.repeats == "replace" else Keys.of(take.runs)


def surveyed(take: Take) -> Survey:
    """Reads every frame once, or twice where repeats are replaced. A take with gaps leaves its cuts to each frame."""
    keys, repeats, padding = Keys.of(take.runs), None, None
    if take.settings.repeats == "replace":
        repeats, padding = repeats_of(take)
        keys = keys.without(repeats, padding)
    whole = all(map(take.plates.has, keys.numbers))
    cuts = frozenset(scan(take, keys).cuts) if whole and take.settings.cuts.detected else None
    return Survey(take.calibration.sensor, take.plates.canvas, cuts, repeats, padding)


def repeats_of(take: Take) -> tuple[frozenset[int], frozenset[int]]:
    """The repeated frames, and those of them that are padding."""
    if take.survey and take.survey.repeats is not None:
        return take.survey.repeats, take.survey.padding or frozenset()
    keys = Keys.of(take.runs)

    def travel(index: int) -> float:
        plates = (_plate(take, keys, index + side) for side in (0, 1))
        start, end = tone_pair(*(make_proxy(Merged(plate.pixels, plate.beauty)) for plate in plates))
        factor = max(-(-start.shape[2] // _TRAVEL_WIDTH), 2 if take.calibration.sensor.layout.interleaved else 1)
        start, end = shrink(start, factor), shrink(end, factor)
        changed = abs(start - end).sum(axis=0)
        return float((length(coarse_flow(start, end)[0]) * changed).sum() / (changed.sum() + 1e-9))

    repeats = frozenset(scan(take, keys).repeats)
    return repeats, keys.padding(repeats, travel)


def _plate(take: Take, keys: Keys, index: int) -> Plate:
    take.plates.require(keys.number(index), "the search for repeated frames and cuts needs it", bridgeable=True)
    return repaired(take.plates.read(keys.number(index)), take.calibration.sensor)
