"""Makes a job's frames on several threads, with the analysis one interval ahead, and writes them."""

import threading
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import chain, groupby, pairwise
from math import floor
from typing import Self, TypeVar

from twinshutter import backends
from twinshutter.frame import Frame
from twinshutter.io.checksum import BLANK, CHECKSUM
from twinshutter.io.pattern import FilePattern
from twinshutter.io.writing import write_image
from twinshutter.machine import usable_memory
from twinshutter.render.exposure import Exposure
from twinshutter.render.fingerprint import FINGERPRINT, Fingerprints
from twinshutter.render.report import Report
from twinshutter.render.retimer import Retimer

_MOST_QUEUED = 64  # frames of one interval at a time; a freeze has thousands
_TILED_AT_ONCE, _TILED_BYTES = 32, 8e9  # frames that wait on disk while their tiles are made
_POLL = 0.05  # seconds between looks at the caller's cancel

_Written = tuple[int, bool]  # a frame, and whether it had values beyond half's range
_Result = TypeVar("_Result")


class Delivery:
    """Leaving it stops what is still running."""

    def __init__(self, retimer: Retimer, pattern: FilePattern, report: Report | None, cancel: threading.Event) -> None:
        self._pattern, self._report, self._cancel, self._stop = pattern, report, cancel, threading.Event()
        self._fingerprints, settings = Fingerprints(retimer), retimer.settings
        self._confidence_is_ours = report is not None and "confidence" not in settings.extras
        extras = ",".join([*settings.extras, *["confidence"] * self._confidence_is_ours])
        self._settings = replace(settings, extras=extras)
        self._retimer = retimer
        self._pool = ThreadPoolExecutor(retimer.footprint.workers(retimer.threads, usable_memory()), "twinshutter")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._pool.shutdown(cancel_futures=True)

    def of(self, frames: Sequence[int], wanted: Sequence[int]) -> Iterator[_Written]:
        """Makes `frames`, and writes those of them that are `wanted`, in order."""
        kept = wanted if isinstance(wanted, range) else set(wanted)
        return self._in_tiles(frames, kept) if self._retimer.footprint.tiles else self._whole(frames, kept)

    def _whole(self, frames: Sequence[int], kept: Collection[int]) -> Iterator[_Written]:
        """Only two intervals' frames are queued at a time, so that the analysis stays within the pipeline's cache."""
        source_time = self._retimer.timing.source_time
        intervals = (list(run) for _, run in groupby(frames, lambda number: floor(source_time(number))))
        batches = (batch for run in intervals for batch in _batched(run, _MOST_QUEUED))
        queued: deque[list[Future[list[_Written]]]] = deque()
        for current, following in pairwise(chain([[]], batches, [[], []])):
            # The frame that needs a failed analysis meets the same error, and reports it.
            self._submit(self._prepare, following)
            queued.append([self._submit(list, self._write([number], kept)) for number in current])
            for task in queued.popleft() if len(queued) > 1 else ():
                yield from self._result(task)

    def _in_tiles(self, frames: Sequence[int], kept: Collection[int]) -> Iterator[_Written]:
        count = max(min(_TILED_AT_ONCE, int(_TILED_BYTES // self._retimer.take.frame_bytes)), 1)
        for batch in _batched(frames, count):
            writing = self._write(batch, kept)
            while written := self._result(self._submit(next, writing, None)):
                yield written

    def _submit(self, work: Callable[..., _Result], *arguments: object) -> Future[_Result]:
        def stoppable() -> _Result:
            with backends.cancelled_by(self._stop):
                return work(*arguments)

        return self._pool.submit(stoppable)

    def _result(self, task: Future[_Result]) -> _Result:
        with backends.cancelled_by(self._cancel):
            backends.stop_if_cancelled()
            while wait([task], _POLL, FIRST_EXCEPTION).not_done:
                backends.stop_if_cancelled()
        return task.result()

    def _prepare(self, numbers: Sequence[int]) -> None:
        for exposure in map(self._retimer.exposure, numbers):
            self._fingerprints.of(exposure)  # before the sources are read, so that a change meanwhile shows as stale
            self._retimer.prepare(exposure)

    def _write(self, numbers: Sequence[int], kept: Collection[int]) -> Iterator[_Written]:
        exposures = list(map(self._retimer.exposure, numbers))
        marks = [{FINGERPRINT: self._fingerprints.of(exposure), CHECKSUM: BLANK} for exposure in exposures]
        exposures = [exposure.on(exposure.timeline, self._settings) for exposure in exposures]
        frames = self._retimer.developed(exposures, self._pattern.folder)
        for number, exposure, mark in zip(numbers, exposures, marks, strict=True):
            frame = self._reported(number, exposure, next(frames))
            backends.stop_if_cancelled()
            if number in kept:
                frame = Frame(replace(frame.header, metadata={**frame.header.metadata, **mark}), frame.pixels)
                yield number, write_image(self._pattern.path(number), frame, self._retimer.settings.compression)
            del frame

    def _reported(self, number: int, exposure: Exposure, frame: Frame) -> Frame:
        if self._report:
            self._report.add(number, exposure, frame, frame.pixels[..., -1])  # confidence is the last of the extras
        if not self._confidence_is_ours:
            return frame
        return Frame(replace(frame.header, channels=frame.header.channels[:-1]), frame.pixels[..., :-1].copy())


def _batched(numbers: Sequence[int], count: int) -> Iterator[Sequence[int]]:
    return (numbers[start : start + count] for start in range(0, len(numbers), count))
