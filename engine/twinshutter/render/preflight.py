"""What a job checks before it renders: its source frames, the disk and the memory."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from math import ceil, floor

from twinshutter.errors import InputError, OutputError
from twinshutter.io.pattern import FilePattern
from twinshutter.render.memory import GIGABYTE
from twinshutter.render.retimer import Retimer
from twinshutter.timing.frame_list import brief_frames

_LOSSLESS = ("zip", "zips", "rle", "piz")
_LEAST_OF_ESTIMATE = 0.75  # a short job or an ordinary plate takes less memory than the estimate


def require_times_in_source(retimer: Retimer, frames: Sequence[int]) -> None:
    source_time, held = retimer.timing.source_time, retimer.source_frames
    if outside := [number for number in frames if not retimer.holds(source_time(number))]:
        lacking = {end(source_time(number)) for number in outside for end in (floor, ceil)}
        narrowed = "--input-range" if retimer.settings.input_range else retimer.take.source.name
        raise InputError(
            f"{narrowed} holds frames {held[0]} to {held[-1]}, but {_outputs_need(outside)} source frames "
            f"{brief_frames([frame for frame in lacking if frame not in held])}. "
            "Leave those out with --frames, or pass --past-ends hold."
        )


def require_sources(retimer: Retimer, frames: Sequence[int]) -> None:
    plates = retimer.take.plates
    needed_by: defaultdict[int, list[int]] = defaultdict(list)
    for number in frames:
        for frame in retimer.exposure(number).frames_needed():
            needed_by[frame].append(number)
    if missing := sorted(frame for frame in needed_by if not plates.has(frame)):
        others = f" (also missing: {brief_frames(missing[1:])})" if missing[1:] else ""
        plates.require(missing[0], f"{_outputs_need(needed_by[missing[0]])} it{others}", bridgeable=True)
    for frame in sorted(needed_by):
        for source in plates.sources:
            source.check(frame)
    for aid in retimer.repairs.aids:
        aid.check(needed_by)


def require_memory(retimer: Retimer, machine: float) -> None:
    footprint = retimer.footprint
    if footprint.least * _LEAST_OF_ESTIMATE > machine:
        raise OutputError(
            f"{retimer.take.source.name} needs up to {footprint.least / GIGABYTE:.1f} GB of memory, and this machine "
            f"allows {machine / GIGABYTE:.1f}. Pass --memory {0.8 * machine / GIGABYTE:.1f}G to render in tiles."
        )


def require_space(retimer: Retimer, pattern: FilePattern, frames: Sequence[int]) -> None:
    needed = _least_frame_bytes(retimer) * len(frames)
    for number in frames:
        with suppress(OSError):
            needed -= pattern.path(number).stat().st_size
    if needed > (free := shutil.disk_usage(pattern.folder).free):
        raise OutputError(
            f"{pattern.folder} has {free / GIGABYTE:.2f} GB free, and {len(frames)} frames need at least "
            f"{needed / GIGABYTE:.2f}. Free some, or choose another folder."
        )


def _least_frame_bytes(retimer: Retimer) -> float:
    """Compression is judged by the source's own files, and favourably, so that no job that fits is refused."""
    take, window = retimer.take, retimer.take.header.data_window
    raw = window.width * window.height * sum(2 if channel.type == "half" else 4 for channel in take.header.channels)
    compression, files = retimer.settings.compression, take.source.files()
    if compression == "none":
        return raw
    if not files or compression not in _LOSSLESS:
        return 0
    return min(raw / 4, files[0].stat().st_size * len(files) / len(take.source.frames) / 2)


def _outputs_need(numbers: Sequence[int]) -> str:
    return f"output frames {brief_frames(numbers)} need" if numbers[1:] else f"output frame {numbers[0]} needs"
