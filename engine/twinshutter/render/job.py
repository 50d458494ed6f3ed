"""Rendering a range of frames to files."""

import logging
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from twinshutter.errors import CancelledError, UsageError
from twinshutter.io.atomic import remove_abandoned
from twinshutter.io.half import HALF_MAX
from twinshutter.limits import MOST_FRAMES
from twinshutter.machine import usable_memory
from twinshutter.render import preflight
from twinshutter.render.companions import Review, TimingExport
from twinshutter.render.delivery import Delivery
from twinshutter.render.destination import check_destination, make_writable, output_pattern
from twinshutter.render.fingerprint import Fingerprints
from twinshutter.render.job_file import JobFile
from twinshutter.render.report import Report
from twinshutter.render.retimer import Retimer
from twinshutter.render.setting import Given
from twinshutter.timing.chunks import chunk_of
from twinshutter.timing.frame_list import brief_frames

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
        self.retimer, settings = retimer, retimer.settings
        self.pattern = output_pattern(output)
        self.frames: Sequence[int] = settings.frames or retimer.timing.frames
        if self.frames[MOST_FRAMES:]:
            raise UsageError(f"The job has over {MOST_FRAMES:,} frames. Check --speed and --fps, or pass --frames.")
        if settings.chunk:
            self.frames = chunk_of(self.frames, retimer.timing, *settings.chunk)
        preflight.require_times_in_source(retimer, self.frames)
        check_destination(self.pattern, self.frames, retimer.inputs, settings.overwrite, settings.resume)
        self._export = TimingExport(retimer, settings.export_timing) if settings.export_timing else None
        self._review = Review(retimer, settings.review) if settings.review else None
        self._report = Report(retimer, settings.report, str(self.pattern)) if settings.report else None
        preflight.require_sources(retimer, self.frames)

    @classmethod
    def load(cls, path: str | os.PathLike[str], remap: Mapping[str, str] | None = None, **settings: Given) -> "Job":
        """From a job file. `remap` leads from folders in it to those of this machine, and `settings` are local ones."""
        stored = JobFile.read(Path(path)).remapped(remap or {})
        return cls(stored.retimer(settings), stored.output)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Reads the whole take for its cuts, and writes a job file."""
        JobFile.of(self.retimer, self.pattern).write(Path(path), self.retimer.inputs, self.retimer.settings.overwrite)

    def plan(self) -> Iterator[PlannedFrame]:
        """What each frame shows and needs, without rendering it."""
        for number in self.frames:
            exposure = self.retimer.exposure(number)
            yield PlannedFrame(number, exposure.time, exposure.frames_needed())

    def export_timing(self) -> None:
        """Writes the file that the `export_timing` setting names, if any. `run` does so too."""
        if self._export:
            self._export.write(self.frames)

    def verify(self) -> dict[int, str]:
        """The frames whose files are missing, damaged or stale, each with that word."""
        fingerprints, faults = Fingerprints(self.retimer), {}

        def check(number: int) -> None:
            if fault := fingerprints.fault(self.pattern.path(number), self.retimer.exposure(number)):
                faults[number] = fault

        batch = 4 * self.retimer.threads
        with ThreadPoolExecutor(self.retimer.threads) as pool:
            for start in range(0, len(self.frames), batch):
                list(pool.map(check, self.frames[start : start + batch]))
        return dict(sorted(faults.items()))

    def run(
        self, progress: Callable[[Progress], object] | None = None, cancel: threading.Event | None = None
    ) -> Sequence[int]:
        """Calls `progress` on this thread, and returns the frames written.

        Setting `cancel` raises CancelledError, and leaves only whole frames.
        """
        settings, stop = self.retimer.settings, cancel or threading.Event()
        for path in filter(None, (self.pattern.path(0), settings.review, settings.report, settings.export_timing)):
            make_writable(path.parent)
        wanted = self.frames
        if settings.resume:
            remove_abandoned(self.pattern.folder)
            faults = self.verify()
            wanted = [number for number in self.frames if number in faults]
        preflight.require_memory(self.retimer, usable_memory())
        preflight.require_space(self.retimer, self.pattern, wanted)
        self._warn_of_leftovers()
        self.export_timing()
        self._render(wanted, progress, stop)
        if repeats := self.retimer.timeline.shots.repeats:
            message = "In %s, frames %s repeat the one before. Pass --repeats replace for even motion."
            log.warning(message, self.retimer.take.source.name, brief_frames(repeats))
        if self._report:
            self._report.write()
        if self._review:
            self._review.write(self._path_unless_stopped(number, stop) for number in sorted(self.frames))
        return wanted

    def _render(
        self, wanted: Sequence[int], progress: Callable[[Progress], object] | None, stop: threading.Event
    ) -> None:
        warned = False
        with Delivery(self.retimer, self.pattern, self._report, stop) as delivery:
            # A report shows every frame, so it needs those again that are on disk already.
            written = delivery.of(self.frames if self._report else wanted, wanted)
            for done, (number, limited) in enumerate(written, 1):
                path = self.pattern.path(number)
                if limited and not warned:
                    warned = True
                    log.warning(
                        "%s has values beyond half's range, and other frames may too. They are written as %g; "
                        "pass --depth float to keep them.",
                        path,
                        HALF_MAX,
                    )
                if progress:
                    progress(Progress(number, path, done, len(wanted)))

    def _path_unless_stopped(self, number: int, stop: threading.Event) -> Path:
        if stop.is_set():
            raise CancelledError(f"Cancelled before {self.pattern.path(number)}.")
        return self.pattern.path(number)

    def _warn_of_leftovers(self) -> None:
        """A longer, earlier render would play on as the tail of this one. Its frames are not ours to delete."""
        others = self.pattern.existing().keys() - (self.retimer.settings.frames or ())
        if leftovers := [number for number in others if number not in self.retimer.timing.frames]:
            log.warning(
                "%s also has frames %s, which are not part of this retime.", self.pattern, brief_frames(leftovers)
            )
