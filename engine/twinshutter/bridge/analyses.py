"""Calibrations and analysed intervals, kept by the content that they came from and under a memory limit."""

import gc
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from numpy.typing import NDArray

from twinshutter import backends
from twinshutter.bridge.footage import Digests, Footage
from twinshutter.bridge.plan import Plan
from twinshutter.bridge.store import Store
from twinshutter.errors import InputError, UsageError
from twinshutter.io.source import Source
from twinshutter.machine import usable_memory
from twinshutter.render.retimer import Retimer
from twinshutter.render.shots import repeats_of
from twinshutter.render.survey import Survey
from twinshutter.render.values import parse_bytes
from twinshutter.sensor.calibration import Known, calibrate
from twinshutter.sensor.interleave import is_destroyed

_SHARE_OF_MEMORY = 0.25
_FOR_PICTURES = 0.25  # of the limit
_MOST_SPARE_INTERVALS = 24
_PLATE = "source", "long"
_FILES = 'set "Plate files" to its sequence'


@dataclass(frozen=True)
class _Calibration:
    key: object
    read: Digests
    survey: Survey


@dataclass(frozen=True, eq=False)
class _View:
    """A retimer, whose caches hold for as long as the frames that it has seen are the same."""

    key: object
    retimer: Retimer
    sources: dict[str, Source]
    size: float
    seen: Digests = field(default_factory=dict)


def _limit() -> float:
    text = os.environ.get("TWINSHUTTER_CACHE")
    try:
        return parse_bytes(text) if text else _SHARE_OF_MEMORY * usable_memory()
    except ValueError as error:
        raise UsageError(f"TWINSHUTTER_CACHE={text} is not valid: {error}.") from error


class Analyses:
    def __init__(self) -> None:
        limit = _limit()
        self.pictures: Store[NDArray[Any]] = Store(_FOR_PICTURES * limit)
        self._view_bytes = (1 - _FOR_PICTURES) * limit
        self._views: Store[_View] = Store(self._view_bytes)
        self._calibrations: Store[_Calibration] = Store(64)
        # The kernels use every core for one frame. Nothing is asked of the host while this is held.
        self._rendering = threading.Lock()

    def survey(self, plan: Plan, footage: Footage) -> Survey:
        """The stored one, or else one from the frames as they are now."""
        if survey := plan.stored:
            _refuse_rescaled(footage, survey.sensor.layout.interleaved or bool(survey.sensor.cfa))
            return survey
        key = plan.untimed, footage.identity
        for known in self._calibrations.newest_first():
            if known.key == key and known.read == footage.digests({n for _, n in known.read}, _PLATE, False):
                return known.survey
        _refuse_rescaled(footage, plan.untimed.layout not in ("auto", "none") or bool(plan.untimed.cfa))
        take = footage.retimer(None).take
        read = footage.digests(take.calibration_frames(dual=False), _PLATE)
        survey = Survey(take.calibration.sensor)
        _refuse_rescaled(footage, survey.sensor.layout.interleaved)
        read |= footage.digests(take.calibration_frames(survey.sensor.layout.dual), _PLATE, False)
        self._calibrations.put(object(), _Calibration(key, read, survey))
        return survey

    @contextmanager
    def retimer(self, plan: Plan, footage: Footage, survey: Survey, needed: list[int]) -> Iterator[Retimer]:
        digests, key = footage.digests(needed), (plan.untimed, footage.identity, survey)
        with self._rendering:
            backends.stop_if_cancelled()
            views = (view for view in self._views.newest_first() if view.key == key)
            fitting = (view for view in views if all(view.seen.get(at, new) == new for at, new in digests.items()))
            view = next(fitting, None) or self._new_view(key, footage, survey)
            footage.lend(view.sources)
            if not plan.files:
                _require_layout(view, [number for number in needed if ("source", number) not in view.seen], plan)
            view.seen.update(digests)
            if self._views.put(view, view, view.size):
                gc.collect()  # a retimer's caches refer back to it
            try:
                with backends.running_on(view.retimer.device.kernels):
                    yield view.retimer
            finally:
                footage.forget()

    def _new_view(self, key: object, footage: Footage, survey: Survey) -> _View:
        """One takes half of the limit, so that an artist can compare two versions."""
        footprint = footage.retimer(survey).footprint
        room = (self._view_bytes / 2 - footprint.pipeline) // footprint.interval
        spare = int(min(max(room, 1), _MOST_SPARE_INTERVALS))
        size = footprint.pipeline + spare * footprint.interval
        return _View(key, footage.retimer(survey, spare), footage.sources, size)


def analysed(plan: Plan, footage: Footage) -> Survey:
    """For the Analyse button."""
    if footage.is_rescaled:
        raise InputError(f"Analyse needs the plate at its full size. Turn proxy mode off, or {_FILES}.")
    take = footage.retimer(None).take
    survey = Survey(take.calibration.sensor)
    if plan.untimed.repeats == "replace":
        repeats, padding = repeats_of(take)
        survey = replace(survey, repeats=repeats, padding=padding)
    return survey


def _refuse_rescaled(footage: Footage, patterned: bool) -> None:
    if footage.is_rescaled and patterned:
        raise InputError(f"The host has resized the plate, which mixes its pixels. Turn proxy mode off, or {_FILES}.")


def _require_layout(view: _View, numbers: list[int], plan: Plan) -> None:
    """A node upstream can move, resize or swap the plate after it was calibrated, and on any frame."""
    take, sensor, settings = view.retimer.take, view.retimer.sensor, plan.untimed
    if sensor.layout.interleaved:
        for number in numbers:
            plate = take.plates.read(number)
            if is_destroyed(plate.pixels[..., : plate.beauty], sensor, measured=settings.ratio is None):
                raise InputError(
                    f"Frame {number} does not alternate exposures as the take's calibration does. Retime before any "
                    f"resize, move or grade; or press Analyse; or {_FILES}."
                )
    elif plan.stored and not view.seen and settings.layout == "auto" and not sensor.layout.dual:
        found = calibrate([take.plates.read(numbers[0])], Known(cfa=settings.cfa))
        if found.layout.dual:
            raise InputError("The plate is interleaved, but was analysed as an ordinary one. Press Analyse.")
