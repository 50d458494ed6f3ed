"""Which frames a node needs at a time. It reads no pixels, which most of a host's actions forbid."""

from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from math import ceil, floor
from typing import cast

from twinshutter.bridge.clips import ClipSource
from twinshutter.bridge.files import PlateSource, open_files
from twinshutter.bridge.host import Host, Picture
from twinshutter.bridge.node import Node
from twinshutter.bridge.sampled import meant_fraction
from twinshutter.errors import InputError, UsageError
from twinshutter.frame import Header
from twinshutter.hosts.parameters import INPUTS
from twinshutter.limits import MOST_FRAMES
from twinshutter.render.retimer import Retimer, Supplied
from twinshutter.render.settings import TABLE, TIMING, Settings
from twinshutter.render.survey import Survey
from twinshutter.sensor.model import Layout, Sensor

SOURCE = INPUTS["source"]

_PLANNED = [s.name for s in TABLE if s.group == TIMING and s.name != "missing"]
_PLANNED += ["shutter", "extras", "repeats", "plate_shutter", "threads"]
_EXTRAS = {"vectors": "vectors", "confidence": "confidence", "STMaps": "stmaps", "STMap weight": "stmaps"}


class Plan:
    def __init__(self, node: Node, host: Host) -> None:
        self.node, self.host = node, host
        clip = host.clip(SOURCE)
        self.files = self._open_plate(clip.frames if clip else None) if node.plate else None
        if not (whole := self.files.frames if self.files else clip.frames if clip else None):
            raise InputError('Twinshutter has no input. Connect one, or set "Plate files".')
        self.frames = _common(whole, node.untimed.input_range or whole, "--input-range")
        if self.frames[MOST_FRAMES:]:
            raise InputError(f"The input has over {MOST_FRAMES:,} frames. Pass --input-range.")
        self.stored = node.survey(self.frames)

    @property
    def clips(self) -> dict[str, str]:
        """Those that a render fetches, by the setting that each stands for."""
        unused = [*self.node.ignored, *((SOURCE, INPUTS["long"]) if self.files else ())]
        return {setting: name for setting, name in INPUTS.items() if name not in unused and self.host.clip(name)}

    @property
    def untimed(self) -> Settings:
        """For a retimer on `frames`."""
        settings = self.node.untimed
        return replace(settings, input_range=self.frames, reverse=False, start_frame=None, shutter=0, past_ends=None)

    def timed(self, time: float, survey: Survey | None = None) -> Retimer:
        """One that can plan that time and has no pixels. Without a survey, it plans for the layout that needs most."""
        settings, survey = self.node.settings(self.frames, time, time), survey or self.stored
        if settings.repeats == "replace" and not survey:
            raise UsageError("Replacing repeats reads the whole take. Press Analyse.")
        interleaved = survey.sensor.layout.interleaved if survey else settings.layout != "none"
        layout = Layout("columns" if interleaved else "none")
        given = {name: getattr(settings, name) for name in _PLANNED if name not in ("input_range", "extras")}
        facts = replace(survey, sensor=Sensor(layout)) if survey else Survey(Sensor(layout))
        return _planner(tuple(given.items()), _EXTRAS.get(self.node.show), self.frames, facts)

    def needed(self, time: float, survey: Survey | None = None) -> list[int]:
        return list(self.timed(time, survey).exposure(output_frame(time)).frames_needed())

    def declared(self, time: float) -> list[int]:
        """All that a render may fetch."""
        sampled = [] if self.stored else self.timed(time).take.calibration_frames()
        return sorted({*self.needed(time), *sampled})

    def domain(self) -> range | None:
        """Samples ever more of the speed, until the source runs out."""
        if not self.node.sets_its_length:
            return None
        start = self.frames.start if self.node.untimed.start_frame is None else self.node.untimed.start_frame
        last = start + min(4 * len(self.frames), MOST_FRAMES // 2)
        while (frames := self.timed(last).timing.frames).stop > last:
            last = start + 2 * (last - start)
        return frames

    def _open_plate(self, shown: range | None) -> PlateSource:
        source, offset = open_files(self.node.plate, self.node.untimed.raw_size), self.node.plate_offset
        if offset is None:
            covered = not shown or (shown[0] in source.frames and shown[-1] in source.frames)
            offset = 0 if covered else source.frames[0] - cast(range, shown)[0]
        frames = range(source.frames.start - offset, source.frames.stop - offset)
        return PlateSource(source, -offset, _common(frames, shown or frames, '"Frame offset"'))


def output_frame(time: float) -> Fraction:
    return Fraction(int(time)) if floor(time) == ceil(time) else meant_fraction(time, 1e-9)


def _common(one: range, other: range, setting: str) -> range:
    if not (common := range(max(one.start, other.start), min(one.stop, other.stop))):
        raise InputError(f"Frames {one[0]} to {one[-1]} hold none of {other[0]} to {other[-1]}. Check {setting}.")
    return common


@lru_cache(32)
def _planner(given: tuple[tuple[str, object], ...], extra: str | None, frames: range, facts: Survey) -> Retimer:
    def no_picture(number: int) -> Picture:
        raise AssertionError("planning read a frame")

    settings = Settings(**dict(given), extras=extra, quality="draft", device="cpu")  # type: ignore[arg-type]
    source = ClipSource(SOURCE, frames, Header.of_shape((1, 1, 1)), no_picture)
    return Retimer(source, settings, supplied=Supplied(facts))
