"""The retimer: a frame at any source time."""

import os
import threading
from fractions import Fraction
from functools import cached_property, reduce

import numpy as np

from twinshutter import backends
from twinshutter.channels import Meaning
from twinshutter.errors import InputError
from twinshutter.frame import Frame, Header
from twinshutter.io import image
from twinshutter.io.opening import Footage
from twinshutter.models.network import NO_NETWORKS, Networks
from twinshutter.models.presets import PRESETS
from twinshutter.motion.flow import FlowEstimator
from twinshutter.render.bridging import Bridged, Read
from twinshutter.render.development import Development
from twinshutter.render.header import output_header
from twinshutter.render.interpolation import Dissolve, Interpolator, Nearest
from twinshutter.render.pipeline import Pipeline
from twinshutter.render.settings import Settings
from twinshutter.render.take import Take
from twinshutter.render.timing import timing_of
from twinshutter.sensor.model import Sensor
from twinshutter.timing.mapping import Timing

_UNMIXED = (Meaning.PICKED, Meaning.NORMAL, Meaning.CRYPTOMATTE)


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
        self._pipeline: Interpolator | None = None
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
    def pipeline(self) -> Interpolator:
        sensor, read, runs = self.sensor, self.take.plates.read, self.take.runs
        with self._starting:
            if self._pipeline is None and len(runs) > 1:
                self._pipeline = Bridged(self._interpolator, read, runs, sensor)
            elif self._pipeline is None:
                self._pipeline = self._interpolator(read, runs[0], sensor)
            return self._pipeline

    def _networks(self) -> Networks:
        if not (names := PRESETS[self.settings.quality]):
            return NO_NETWORKS
        from twinshutter.models.running import load_networks  # torch takes over a second to import

        return load_networks(names, self.settings.weights, self.settings.device, self.threads)

    def frame(self, number: int) -> Frame:
        """An output frame, by its number."""
        return self._frame(self.timing.source_time(number), number - self.timing.frames.start)

    def frame_at(self, time: Fraction | float) -> Frame:
        """The scene at a source time, which may lie between frames. Its pixels are read-only."""
        return self._frame(time, None)

    def holds(self, time: Fraction | float) -> bool:
        return self.source_frames[0] <= time <= self.source_frames[-1]

    @cached_property
    def _timing_and_rate(self) -> tuple[Timing, Fraction | None]:
        return timing_of(self.take)

    def _interpolator(self, read: Read, frames: range, sensor: Sensor) -> Interpolator:
        pipeline = Pipeline(read, frames, sensor, self.settings.quality)
        if self.settings.interpolation == "blend":
            return Dissolve(
                pipeline, [index for index, meaning in enumerate(self.take.meanings) if meaning in _UNMIXED]
            )
        return Nearest(pipeline) if self.settings.interpolation == "frame" else pipeline

    def _frame(self, time: Fraction | float, elapsed: int | None) -> Frame:
        if not self.holds(time):
            first, last = self.source_frames[0], self.source_frames[-1]
            raise InputError(f"{self.take.source.name} holds times {first} to {last}, and not {float(time):g}.")
        time = Fraction(str(time))  # so that 1.1 is the same time as 11/10
        header = output_header(self.take, self._source_header(time), time, self.rate, elapsed)
        light = self.pipeline.pixels_at(time)[header.data_window.within(self.take.plates.canvas)]
        frame = self.development(Frame(header, np.ascontiguousarray(light)), self.sensor.ratio)
        frame.pixels.flags.writeable = False  # it may be a view of a cached frame
        return frame

    def _source_header(self, time: Fraction) -> Header:
        """That of the frame at or before a time, with windows that cover every frame used."""
        plates, needed = self.take.plates, self.pipeline.frames_needed(time)
        for number in needed:
            plates.require(number, f"source time {float(time):g} needs it", bridgeable=True)
        before = max((number for number in needed if number <= time), default=needed[0])
        return reduce(Header.covering, map(plates.header_of, needed), plates.header_of(before))


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)  # Linux only
    return len(affinity(0)) if affinity else os.cpu_count() or 1
