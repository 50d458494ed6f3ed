"""The retimer: a frame at any source time."""

import os
import threading
from fractions import Fraction
from functools import cached_property, reduce

import numpy as np

from twinshutter import backends
from twinshutter.errors import InputError
from twinshutter.frame import Frame, Header
from twinshutter.io import image
from twinshutter.io.opening import Footage
from twinshutter.io.source import Source
from twinshutter.models.network import NO_NETWORKS, Networks
from twinshutter.models.presets import PRESETS
from twinshutter.motion.flow import FlowEstimator
from twinshutter.render.development import Development
from twinshutter.render.exposure import Clock, Exposure
from twinshutter.render.extras import with_extras
from twinshutter.render.header import output_header
from twinshutter.render.repairs import Repairs
from twinshutter.render.settings import Settings
from twinshutter.render.take import Take
from twinshutter.render.timeline import Timeline
from twinshutter.render.timing import timing_of
from twinshutter.sensor.model import Sensor
from twinshutter.timing.mapping import Timing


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
    ) -> None:
        """`long` is the long exposure, where it is footage of its own. Arrays are numbered from `first_frame`.

        `flow` replaces our own optical flow and its refiner.
        """
        self._flow = flow
        self.settings = settings or Settings()
        self.threads = self.settings.threads or usable_cores()
        backends.set_threads(self.threads)
        image.set_threads(self.threads)
        self.take = Take(source, self.settings, long, first_frame)
        self.source_frames = self.take.plates.frames
        self.development = Development(self.take)
        self.repairs = Repairs(self.take)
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
    def timeline(self) -> Timeline:
        with self._starting:
            if self._timeline is None:
                self._timeline = Timeline(self.take, self.repairs, self._networks(), self._flow)
            return self._timeline

    @property
    def inputs(self) -> list[Source]:
        """All the footage that is read."""
        return [*self.take.plates.sources, *(aid.source for aid in self.repairs.aids)]

    def frame(self, number: int) -> Frame:
        """An output frame, by its number. Its pixels are read-only."""
        return self.developed(self.exposure(number), number)

    def frame_at(self, time: Fraction | float) -> Frame:
        """The scene at a source time, which may lie between frames. Motion blur and vectors follow `speed`."""
        return self.developed(self.exposure_at(time))

    def holds(self, time: Fraction | float) -> bool:
        return self.source_frames[0] <= time <= self.source_frames[-1]

    def exposure(self, number: int) -> Exposure:
        return self._exposure(self.timing.source_time(number), lambda step: self.timing.source_time(number + step))

    def exposure_at(self, time: Fraction | float) -> Exposure:
        # Through its text, so that 1.1 is the same time as 11/10.
        return self._exposure(time, lambda step: Fraction(str(time)) + step * (self.settings.speed or 1))

    def developed(self, exposure: Exposure, number: int | None = None) -> Frame:
        elapsed = None if number is None else number - self.timing.frames.start
        header = output_header(self.take, self._source_header(exposure), exposure.time, self.rate, elapsed)
        light = exposure.pixels()
        cropped = np.ascontiguousarray(light[header.data_window.within(self.take.plates.canvas)])
        frame = self.development(Frame(header, cropped), self.sensor.ratio)
        if self.settings.extras:
            frame = with_extras(frame, light, exposure, self.take)
        frame.pixels.flags.writeable = False  # it may be a view of a cached frame
        return frame

    @cached_property
    def _timing_and_rate(self) -> tuple[Timing, Fraction | None]:
        return timing_of(self.take)

    def _networks(self) -> Networks:
        if not (names := PRESETS[self.settings.quality]):
            return NO_NETWORKS
        from twinshutter.models.running import load_networks  # torch takes over a second to import

        return load_networks(names, self.settings.weights, self.settings.device, self.threads)

    def _exposure(self, time: Fraction | float, clock: Clock) -> Exposure:
        if not self.holds(time):
            first, last = self.source_frames[0], self.source_frames[-1]
            raise InputError(f"{self.take.source.name} holds times {first} to {last}, and not {float(time):g}.")
        return Exposure(self.timeline, self.settings, self.source_frames, clock)

    def _source_header(self, exposure: Exposure) -> Header:
        """That of the frame at or before its time, with windows that cover every frame used."""
        plates, needed = self.take.plates, exposure.frames_needed()
        for number in needed:
            plates.require(number, f"source time {float(exposure.time):g} needs it", bridgeable=True)
        before = max((number for number in needed if number <= exposure.time), default=needed[0])
        return reduce(Header.covering, map(plates.header_of, needed), plates.header_of(before))


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)  # Linux only
    return len(affinity(0)) if affinity else os.cpu_count() or 1
