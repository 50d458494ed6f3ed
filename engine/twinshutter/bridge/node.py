"""A node's parameters as the engine's settings."""

import base64
import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from math import ceil, floor
from typing import TypeAlias

import numpy as np
import xxhash
from numpy.typing import NDArray

from twinshutter.bridge.sampled import curve_text, meant_fraction
from twinshutter.errors import InputError, TwinshutterError, UsageError
from twinshutter.hosts.parameters import INPUTS, OUTPUTS, PARAMETERS, SAMPLES_IN_A_FRAME
from twinshutter.limits import MOST_FRAMES
from twinshutter.render.setting import Given, integer
from twinshutter.render.settings import CURVES, DECODING, SENSOR, TABLE, Settings
from twinshutter.render.survey import Survey

Value: TypeAlias = str | float
Sampler: TypeAlias = Callable[[str, range], NDArray[np.float64]]  # a curve's values within those frames

_HOSTS_CURVE = "SourceTime"  # in the retimer context
_STORED = "twinshutter1-"  # starts a stored calibration, with its version
_BLOCK = 64  # frames; curves are sampled in whole blocks, so that neighbouring frames share one timing
_REACH = 8  # output frames that the longest shutter and the vectors look ahead
_CALIBRATING = [s.name for s in TABLE if s.group in (SENSOR, DECODING) and s.kind.name != "path"] + ["input_range"]


class Node:
    def __init__(self, values: Mapping[str, Value], sample: Sampler) -> None:
        if unknown := values.keys() - PARAMETERS.keys():
            raise UsageError(f"The engine has no parameter {min(unknown)}. Run `twinshutter install` again.")
        self._values = {name: row.default for name, row in PARAMETERS.items()} | dict(values)
        self._sample, self._timed_by_host = sample, "timing" not in values
        self.untimed = _settings(tuple(self._values.items()))
        self.show = OUTPUTS[_index("show", self._values["show"])]
        self.plate = str(self._values["plate"]).strip()
        self.format = int(self._values["format_width"]), int(self._values["format_height"])
        self.ignored = [
            name for bit, name in enumerate(INPUTS.values()) if int(self._values["ignored_inputs"]) >> bit & 1
        ]
        self._curve = "frame_curve" if self._timed_by_host else CURVES[_index("timing", self._values["timing"])].name

    @property
    def plate_offset(self) -> int | None:
        text = str(self._values["plate_offset"]).strip()
        try:
            return integer(-(10**9), 10**9).read(text) if text else None
        except ValueError as error:
            raise UsageError(f'"Frame offset" {text[:40]!r} is not valid: {error}.') from error

    @property
    def sets_its_length(self) -> bool:
        return self._curve != "frame_curve"

    def settings(self, source: range, first: float, last: float) -> Settings:
        """Their timing holds at least for the output frames from `first` to `last`."""
        begin, end = _BLOCK * floor((first - _REACH) / _BLOCK), _BLOCK * ceil((last + _REACH) / _BLOCK)
        start = source.start if self.untimed.start_frame is None else self.untimed.start_frame
        if self._curve == "speed_curve":
            frames = range(start, max(end, start + _BLOCK))
        else:
            frames = range(begin, end) if self._curve == "frame_curve" else source
        if frames[MOST_FRAMES:]:
            raise UsageError(f"The retime runs for over {MOST_FRAMES:,} frames. Check its speed and --start-frame.")
        samples = self._sample(_HOSTS_CURVE if self._timed_by_host else self._curve, frames)
        if len(samples) != len(frames) * SAMPLES_IN_A_FRAME or not (np.abs(samples) <= 1e9).all():
            raise UsageError(f'"{PARAMETERS[self._curve].label}" is not a number at every frame. Check its expression.')
        return _timed(self.untimed, self._curve, samples.tobytes(), frames.start)

    def survey(self, source: range) -> Survey | None:
        """What Analyse stored, unless the settings that it was measured under have changed."""
        text = str(self._values["calibration"]).strip()
        return _stored_survey(text, self._conditions(source)) if text else None

    def stored(self, survey: Survey, source: range) -> str:
        """In letters that no host takes for a script."""
        document = survey.to_document() | {"conditions": self._conditions(source)}
        return _STORED + base64.urlsafe_b64encode(json.dumps(document).encode()).decode()

    def _conditions(self, source: range) -> str:
        # Only what differs from its default counts, so that a later release's new settings change nothing.
        changed = {s.name: s.text(v) for s in TABLE if (v := getattr(self.untimed, s.name)) != s.default}
        given = [changed.get(name) and f"{name}={changed[name]}" for name in sorted(_CALIBRATING)]
        frames = f"{source[0]}-{source[-1]}" if self.untimed.repeats == "replace" else None
        facts = [*given, frames, "files" * bool(self.plate), "profile" * bool(self.untimed.profile)]
        return xxhash.xxh3_64_hexdigest(";".join(filter(None, facts)).encode(errors="replace"))


def _index(name: str, value: Value) -> int:
    if value not in range(len(PARAMETERS[name].choices)):
        raise UsageError(f'"{PARAMETERS[name].label}" has no choice {value}. Choose again.')
    return int(value)


@lru_cache(64)
def _settings(values: tuple[tuple[str, Value], ...]) -> Settings:
    given: dict[str, Given] = {}
    for name, value in values:
        row = PARAMETERS[name]
        if row.type == "choice":
            given[name] = row.choices[_index(name, value)]
        elif row.type == "toggle":
            given[name] = bool(value)
        elif isinstance(value, str):
            given[name] = value.strip() or None
        elif row.type != "curve":
            given[name] = (meant_fraction(value) if abs(value) <= 1e9 else value) or None
    return Settings(**{setting.name: given.get(setting.name) for setting in TABLE})


@lru_cache(64)
def _timed(untimed: Settings, curve: str, content: bytes, first: int) -> Settings:
    samples = np.frombuffer(content)
    if curve == "frame_curve":
        return replace(untimed, frame_curve=curve_text(samples, first), reverse=False, start_frame=None)
    if curve == "input_speed_curve":
        return replace(untimed, input_speed_curve=curve_text(samples, first))
    if (samples == samples[0]).all() and (speed := meant_fraction(float(samples[0]))):
        return replace(untimed, speed=speed)
    return replace(untimed, speed_curve=curve_text(samples, first, stops=True))


@lru_cache(64)
def _stored_survey(text: str, conditions: str) -> Survey | None:
    try:
        document = json.loads(base64.urlsafe_b64decode(text.removeprefix(_STORED)))
        if not text.startswith(_STORED) or not isinstance(document, dict):
            raise ValueError("it is not ours")
        return Survey.of_document(document) if document.get("conditions") == conditions else None
    except (ValueError, RecursionError, TwinshutterError) as error:
        raise InputError('"Calibration" is damaged, or from a later release. Press Analyse, or clear it.') from error
