"""The retimer: a frame at any source time."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, reduce
from pathlib import Path

import numpy as np

from twinshutter import backends
from twinshutter.arrays import Pixels
from twinshutter.errors import InputError
from twinshutter.frame import Frame, Header
from twinshutter.io import image
from twinshutter.io.opening import Footage
from twinshutter.io.source import Source
from twinshutter.machine import keep_freed_memory, usable_cores
from twinshutter.models.presets import PRESETS
from twinshutter.models.running import load_networks
from twinshutter.models.storage import weight_files
from twinshutter.motion.flow import FlowEstimator
from twinshutter.render.development import Development
from twinshutter.render.device import Device, find_device
from twinshutter.render.exposure import Clock, Exposure
from twinshutter.render.extras import extra_planes, header_with_extras
from twinshutter.render.header import output_header
from twinshutter.render.memory import Footprint
from twinshutter.render.repairs import Repairs
from twinshutter.render.settings import Settings
from twinshutter.render.survey import Survey
from twinshutter.render.take import Take
from twinshutter.render.tiles import painted_in_tiles
from twinshutter.render.timeline import Timeline
from twinshutter.render.timing import timing_of
from twinshutter.sensor.model import Sensor
from twinshutter.timing.mapping import Time, Timing


@dataclass(frozen=True)
class Supplied:
    """What a job file or a host gives a retimer, which it would otherwise read or measure."""

    survey: Survey | None = None
    curve: str | None = None  # the text of the file that a curve setting names
    aids: Mapping[str, Source] = field(default_factory=dict)  # by the setting that they stand for
    spare_intervals: int = 0  # to keep analysed, beyond those that a render in order needs


class Retimer:
    """Retimes a pattern, a folder, a movie or a list of arrays. Threads may share one."""

    def __init__(
        self,
        source: Footage,
        settings: Settings | None = None,
        *,
        long: Footage | None = None,
        first_frame: int = 1,
        flow: FlowEstimator | None = None,
        supplied: Supplied | None = None,
    ) -> None:
        """`long` is the long exposure, where it is footage of its own. Arrays are numbered from `first_frame`.

        `flow` replaces our own optical flow and its refiner.
        """
        self.flow, self.supplied = flow, supplied or Supplied()
        self.settings = settings or Settings()
        self.threads = self.settings.threads or usable_cores()
        backends.set_threads(self.threads)
        image.set_threads(self.threads)
        keep_freed_memory()
        self.take = Take(source, self.settings, long, first_frame, self.supplied.survey)
        self.source_frames = self.take.plates.frames
        self.development = Development(self.take)
        self.repairs = Repairs(self.take, self.supplied.aids)
        self.footprint = Footprint(self.take)
        self.weights = weight_files(PRESETS[self.settings.quality], self.settings.weights)
        self._timeline: Timeline | None = None
        self._starting = threading.Lock()

    @property
    def timing(self) -> Timing:
        return self._timing_and_rate[0]

    @property
    def rate(self) -> Fraction | None:
        """The output's frames a second."""
        return self._timing_and_rate[1]

    @property
    def sensor(self) -> Sensor:
        with self._starting:
            return self.take.calibration.sensor

    @property
    def device(self) -> Device:
        return find_device(self.settings.device, with_networks=bool(self.weights))

    @property
    def timeline(self) -> Timeline:
        with self._starting:
            if self._timeline is None:
                networks = load_networks(self.weights, self.device.networks)
                self._timeline = Timeline(
                    self.take, self.repairs, networks, self.flow, self.supplied.spare_intervals, self.footprint.tiles
                )
            return self._timeline

    @property
    def inputs(self) -> list[Source]:
        """All the footage that is read."""
        return [*self.take.plates.sources, *(aid.source for aid in self.repairs.aids)]

    def frame(self, number: int) -> Frame:
        """An output frame, by its number. Its pixels are read-only."""
        return next(self.developed([self.exposure(number)]))

    def frame_at(self, time: Fraction | float) -> Frame:
        """The scene at a source time, which may lie between frames. Motion blur and vectors follow `speed`."""
        return next(self.developed([self.exposure_at(time)]))

    def holds(self, time: Fraction | float) -> bool:
        return self.source_frames[0] <= time <= self.source_frames[-1]

    def exposure(self, number: Time) -> Exposure:
        source_time = self.timing.source_time
        return self._exposure(source_time(number), lambda step: source_time(number + step), number)

    def exposure_at(self, time: Fraction | float) -> Exposure:
        # Through its text, so that 1.1 is the same time as 11/10.
        return self._exposure(time, lambda step: Fraction(str(time)) + step * (self.settings.speed or 1))

    def prepare(self, exposure: Exposure) -> None:
        """Does the work for it that is cached."""
        with backends.running_on(self.device.kernels):
            exposure.timeline.prepare(exposure.position)

    def developed(self, exposures: Sequence[Exposure], scratch: Path | None = None) -> Iterator[Frame]:
        """In tiles, they are made together, and wait on disk in `scratch`."""
        with backends.running_on(self.device.kernels):  # naming the frames of STMaps merges them, to look for a cut
            headers = list(map(self._header, exposures))
        tiles, canvas = self.footprint.tiles, self.take.plates.canvas
        painted = painted_in_tiles(tiles, exposures, self.paint, scratch) if tiles else map(self.paint, exposures)
        for header in headers:
            pixels = np.ascontiguousarray(next(painted)[header.data_window.within(canvas)])
            pixels.flags.writeable = False  # it may be a view of a cached frame
            yield Frame(header, pixels)
            del pixels  # before the next takes as much again

    @cached_property
    def _timing_and_rate(self) -> tuple[Timing, Fraction | None]:
        return timing_of(self.take, self.settings, self.supplied.curve)

    def _exposure(self, time: Fraction | float, clock: Clock, number: Time | None = None) -> Exposure:
        if not self.holds(time):
            first, last = self.source_frames[0], self.source_frames[-1]
            raise InputError(f"{self.take.source.name} holds times {first} to {last}, and not {float(time):g}.")
        return Exposure(self.timeline, self.settings, self.source_frames, clock, number)

    def paint(self, exposure: Exposure) -> Pixels:
        """Over the canvas of its timeline."""
        with backends.running_on(self.device.kernels):
            light = exposure.pixels()
            pixels = self.development(light, self.sensor.ratio)
            extras = [
                plane for name in exposure.settings.extras for plane in extra_planes(name, light, exposure, self.take)
            ]
        return np.dstack([pixels, *extras]) if extras else pixels

    def _header(self, exposure: Exposure) -> Header:
        elapsed = None if exposure.number is None else int(exposure.number - self.timing.frames.start)
        header = output_header(self.take, self._source_header(exposure), exposure.time, self.rate, elapsed)
        return header_with_extras(self.development.retagged(header), exposure)

    def _source_header(self, exposure: Exposure) -> Header:
        """That of the frame at or before its time, with windows that cover every frame used."""
        plates, needed = self.take.plates, exposure.frames_needed()
        for number in needed:
            plates.require(number, f"source time {float(exposure.time):g} needs it", bridgeable=True)
        before = max((number for number in needed if number <= exposure.time), default=needed[0])
        return reduce(Header.covering, map(plates.header_of, needed), plates.header_of(before))
