"""A short retime with a known result, which shows whether a device works and how fast."""

import time

import numpy as np

from twinshutter import backends
from twinshutter.arrays import Pixels
from twinshutter.backends.backend import Backend
from twinshutter.errors import OutputError
from twinshutter.models.presets import PRESETS
from twinshutter.models.running import load_networks
from twinshutter.models.storage import weight_files
from twinshutter.render.pipeline import Pipeline
from twinshutter.render.sources import Sources
from twinshutter.sensor.model import Layout, Plate, Sensor, exposures_by_time

_SENSOR = Sensor(Layout("columns"), *exposures_by_time(4, 10))
_SHARES = 0.25, 0.75, 0.5
_STEP = 4  # pixels a frame
_MOST_ERROR = 0.003  # a dissolve has four times as much


class Trial:
    def __init__(self, with_networks: bool, size: tuple[int, int] = (540, 960)) -> None:
        self._size, self._weights = size, weight_files(PRESETS["normal" if with_networks else "draft"], None)
        gains = np.where(_SENSOR.layout.short_mask(*size), np.float32(1 / _SENSOR.ratio), np.float32(1))
        self._plates = [Plate(self._scene(number) * gains[..., None]) for number in range(2)]

    def seconds_on(self, kernels: Backend, networks: str, runs: int = 2) -> float:
        """Of the last run, since the first compiles. Raises OutputError if the picture is wrong."""
        loaded = load_networks(self._weights, networks)
        with backends.running_on(kernels):
            for _ in range(runs):
                started, pipeline = (
                    time.perf_counter(),
                    Pipeline(Sources(self._plates.__getitem__, range(2), _SENSOR, loaded)),
                )
                *_, last = (pipeline.between(pipeline.intervals[0], share) for share in _SHARES)
        seconds = time.perf_counter() - started
        if not np.abs(last - self._scene(_SHARES[-1]))[8:-8, 8:-8].mean() < _MOST_ERROR:
            raise OutputError("Its trial gave a wrong picture. Update its driver, or pass --device cpu.")
        return seconds

    def _scene(self, time: float) -> Pixels:
        y, x = np.indices(self._size, np.float32)
        x -= _STEP * time
        light = (2 + np.sin(x / 3) * np.sin(y / 4) + np.sin(x / 11 + y / 17)) / 5
        return np.asarray(light[..., None] * np.array([1, 0.8, 0.6], np.float32), np.float32)
