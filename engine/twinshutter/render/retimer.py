"""The retimer: a frame at any source time."""

import operator
import os
import threading
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, reduce
from math import floor

import numpy as np

from twinshutter import backends
from twinshutter.errors import InputError, UsageError
from twinshutter.frame import Frame
from twinshutter.io import image
from twinshutter.io.opening import Footage
from twinshutter.models.network import NO_NETWORKS, Networks
from twinshutter.models.presets import PRESETS
from twinshutter.motion.flow import FlowEstimator
from twinshutter.render.header import output_header
from twinshutter.render.pipeline import Pipeline
from twinshutter.render.settings import Settings
from twinshutter.render.take import Take
from twinshutter.sensor.model import Sensor
from twinshutter.timing.mapping import ConstantSpeed, RateChange, Timing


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
        self._pipeline: Pipeline | None = None
        self._starting = threading.Lock()

    @cached_property
    def timing(self) -> Timing:
        if self.settings.fps is None:
            return ConstantSpeed(self.source_frames, self.settings.speed or Fraction(1))
        if self.take.rate is None:
            raise UsageError(f"{self.take.source.name} does not say its frame rate, which --fps needs. Pass --fps-in.")
        return RateChange(self.source_frames, self.take.rate, self.settings.fps)

    @property
    def sensor(self) -> Sensor:
        with self._starting:
            return self.take.calibration.sensor

    @property
    def pipeline(self) -> Pipeline:
        sensor = self.sensor
        with self._starting:
            if self._pipeline is None:
                self._pipeline = Pipeline(
                    self.take.plates.read, self.source_frames, sensor, self._networks(), self._flow
                )
            return self._pipeline

    def _networks(self) -> Networks:
        if not (names := PRESETS[self.settings.quality]):
            return NO_NETWORKS
        from twinshutter.models.running import load_networks  # torch takes over a second to import

        return load_networks(names, self.settings.weights, self.settings.device, self.threads)

    def frame(self, number: int) -> Frame:
        """An output frame, by its number."""
        return self.frame_at(self.timing.source_time(number))

    def frame_at(self, time: Fraction | float) -> Frame:
        """The scene at a source time, which may lie between frames. Its pixels are read-only."""
        first, last = self.source_frames[0], self.source_frames[-1]
        if not first <= time <= last:
            raise InputError(f"{self.take.source.name} holds times {first} to {last}, and not {float(time):g}.")
        time = Fraction(str(time))  # so that 1.1 is the same time as 11/10
        plates, needed = self.take.plates, self.pipeline.frames_needed(time)
        for number in needed:
            plates.require(number, f"source time {float(time):g} needs it")
        window = reduce(operator.or_, (plates.header_of(number).data_window for number in needed))
        header = replace(output_header(self.take, plates.header_of(floor(time)), time), data_window=window)
        pixels = np.ascontiguousarray(self.pipeline.pixels_at(time)[window.within(plates.canvas)])
        pixels.flags.writeable = False  # it may be a view of a cached frame
        return Frame(header, pixels)


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)  # Linux only
    return len(affinity(0)) if affinity else os.cpu_count() or 1
