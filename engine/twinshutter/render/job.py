"""Rendering a range of frames to files."""

import logging
import os
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, groupby, pairwise
from math import ceil, floor
from pathlib import Path

from twinshutter.errors import CancelledError, InputError, UsageError
from twinshutter.io.half import HALF_MAX
from twinshutter.io.writing import write_image
from twinshutter.render.companions import Review, TimingExport
from twinshutter.render.destination import check_destination, make_writable, output_pattern
from twinshutter.render.report import Report
from twinshutter.render.retimer import Retimer
from twinshutter.render.sources import LARGE_FRAME
from twinshutter.timing.frame_list import format_frames
from twinshutter.timing.mapping import MOST_FRAMES

_MOST_WORKERS = 4  # each holds a frame's buffers, and the kernels spread every frame over all cores anyway

log = logging.getLogger("twinshutter")


@dataclass(frozen=True)
class Progress:
    """One more output frame is on disk."""

    frame: int
    path: Path
    done: int
    total: int


@dataclass(frozen=True)
class PlannedFrame:
    frame: int
    source_time: Fraction
    source_frames: Sequence[int]  # those that are read to make it


class Job:
    """Writes a retimer's frames as an EXR sequence. Making a job checks its sources and destination."""

    def __init__(self, retimer: Retimer, output: str | os.PathLike[str]) -> None:
        self._retimer = retimer
        self.pattern = output_pattern(output)
        self.frames: Sequence[int] = retimer.settings.frames or retimer.timing.frames
        if self.frames[MOST_FRAMES:]:
            raise UsageError(f"The job has over {MOST_FRAMES:,} frames. Check --speed and --fps, or pass --frames.")
        self._require_times_in_source()
        check_destination(self.pattern, self.frames, retimer.inputs, retimer.settings.overwrite)
        settings = retimer.settings
        self._export = TimingExport(retimer, settings.export_timing) if settings.export_timing else None
        self._review = Review(retimer, settings.review) if settings.review else None
        self._report = Report(retimer, settings.report, str(self.pattern)) if settings.report else None
        self._check_sources()

    def plan(self) -> Iterator[PlannedFrame]:
        """What each frame shows and needs, without rendering it."""
        for number in self.frames:
            exposure = self._retimer.exposure(number)
            yield PlannedFrame(number, exposure.time, exposure.frames_needed())

    def export_timing(self) -> None:
        """Writes the file that the `export_timing` setting names, if any. `run` does so too."""
        if self._export:
            self._export.write(self.frames)

    def run(self, progress: Callable[[Progress], object] | None = None, cancel: threading.Event | None = None) -> None:
        """Calls `progress` on this thread. Setting `cancel` raises CancelledError, and leaves only whole frames."""
        make_writable(self.pattern.folder)
        settings = self._retimer.settings
        for companion in filter(None, (settings.review, settings.report, settings.export_timing)):
            make_writable(companion.parent)
        self._warn_of_leftovers()
        self.export_timing()
        stop = cancel or threading.Event()
        self._render(progress, stop)
        if repeats := self._retimer.timeline.shots.repeats:
            message = "In %s, frames %s repeat the one before. Pass --repeats replace for even motion."
            log.warning(message, self._retimer.take.source.name, _brief(sorted(repeats)))
        if self._report:
            self._report.write()
        if self._review:
            self._review.write(self._path_unless_stopped(number, stop) for number in sorted(self.frames))

    def _render(self, progress: Callable[[Progress], object] | None, stop: threading.Event) -> None:
        workers = 1 if self._retimer.take.frame_bytes > LARGE_FRAME else min(self._retimer.threads, _MOST_WORKERS)
        pool = ThreadPoolExecutor(workers, "twinshutter")
        warned = False
        try:
            for done, (number, task) in enumerate(self._schedule(pool, stop), 1):
                path = self.pattern.path(number)
                if task.result() and not warned:
                    warned = True
                    log.warning(
                        "%s has values beyond half's range, and other frames may too. They are written as %g; "
                        "pass --depth float to keep them.",
                        path,
                        HALF_MAX,
                    )
                if progress:
                    progress(Progress(number, path, done, len(self.frames)))
        finally:
            pool.shutdown(cancel_futures=True)

    def _schedule(self, pool: ThreadPoolExecutor, stop: threading.Event) -> Iterator[tuple[int, Future[bool]]]:
        """Queues the analysis of each source interval ahead of the frames of the one before it.

        Only two intervals' frames are queued at a time, so that the analysis stays within the pipeline's cache.
        """
        source_time = self._retimer.timing.source_time
        intervals = (list(run) for _, run in groupby(self.frames, lambda number: floor(source_time(number))))
        queued: deque[list[tuple[int, Future[bool]]]] = deque()
        for current, following in pairwise(chain([[]], intervals, [[]])):
            # The frame that needs a failed analysis meets the same error, and reports it.
            pool.submit(self._prepare, following, stop)
            queued.append([(number, pool.submit(self._write, number, stop)) for number in current])
            if len(queued) > 1:
                yield from queued.popleft()
        yield from queued.popleft()

    def _prepare(self, numbers: list[int], stop: threading.Event) -> None:
        for number in numbers:
            if not stop.is_set():
                self._retimer.timeline.prepare(self._retimer.exposure(number).position)

    def _write(self, number: int, stop: threading.Event) -> bool:
        path = self._path_unless_stopped(number, stop)
        exposure = self._retimer.exposure(number)
        frame = self._retimer.developed(exposure, number)
        if self._report:
            self._report.add(number, exposure, frame)
        return write_image(path, frame, self._retimer.settings.compression)

    def _path_unless_stopped(self, number: int, stop: threading.Event) -> Path:
        if stop.is_set():
            raise CancelledError(f"Cancelled before {self.pattern.path(number)}.")
        return self.pattern.path(number)

    def _warn_of_leftovers(self) -> None:
        """A longer, earlier render would play on as the tail of this one. Its frames are not ours to delete."""
        others = self.pattern.existing().keys() - self.frames
        if leftovers := [number for number in others if number not in self._retimer.timing.frames]:
            log.warning("%s also has frames %s, which are not part of this retime.", self.pattern, _brief(leftovers))

    def _require_times_in_source(self) -> None:
        timing, held = self._retimer.timing, self._retimer.source_frames
        times = {number: timing.source_time(number) for number in self.frames}
        if outside := [number for number, time in times.items() if not self._retimer.holds(time)]:
            lacking = {end(times[number]) for number in outside for end in (floor, ceil)}
            narrowed = "--input-range" if self._retimer.settings.input_range else self._retimer.take.source.name
            raise InputError(
                f"{narrowed} holds frames {held[0]} to {held[-1]}, but {_outputs_need(outside)} source frames "
                f"{_brief([frame for frame in lacking if frame not in held])}. "
                "Leave those out with --frames, or pass --past-ends hold."
            )

    def _check_sources(self) -> None:
        plates = self._retimer.take.plates
        needed_by: defaultdict[int, list[int]] = defaultdict(list)
        for planned in self.plan():
            for frame in planned.source_frames:
                needed_by[frame].append(planned.frame)
        missing = sorted(frame for frame in needed_by if not plates.has(frame))
        if missing:
            others = f" (also missing: {_brief(missing[1:])})" if missing[1:] else ""
            plates.require(missing[0], f"{_outputs_need(needed_by[missing[0]])} it{others}", bridgeable=True)
        for frame in sorted(needed_by):
            for source in plates.sources:
                source.check(frame)
        for aid in self._retimer.repairs.aids:
            aid.check(needed_by)


def _outputs_need(numbers: Sequence[int]) -> str:
    return f"output frames {_brief(numbers)} need" if numbers[1:] else f"output frame {numbers[0]} needs"


def _brief(numbers: Sequence[int]) -> str:
    items = format_frames(numbers).split(",")
    return ",".join(items if len(items) <= 8 else [*items[:7], "...", items[-1]])
