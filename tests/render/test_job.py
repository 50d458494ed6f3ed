import re
import threading
import tracemalloc
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from footage import interleaved, names_in, read_pixels, square_at, write_plates
from twinshutter import CancelledError, Job, Retimer, Settings
from twinshutter.io.decoding import Decoder


def render(source, folder, **settings):
    Job(Retimer(source, Settings(**settings)), folder / "out.####.exr").run()
    return {path.name: read_pixels(path).tobytes() for path in folder.iterdir()}


@pytest.mark.parametrize("record", [np.asarray, interleaved])
def test_chunks_order_and_threads_never_change_a_pixel(tmp_path, record):
    plates = [record(square_at(time)) for time in range(5)]
    whole = render(plates, tmp_path / "whole", speed=0.4, threads=2)
    for chunk in ("11,2,7", "10-8", "1,3-6"):
        chunked = render(plates, tmp_path / "chunks", speed=0.4, threads=1, frames=chunk)
    assert len(whole) == 11
    assert chunked == whole


def test_progress_reports_each_frame_once_it_is_on_disk(tmp_path):
    seen = []
    job = Job(Retimer([square_at(0), square_at(1)], Settings(speed=0.5)), tmp_path / "out.#.exr")
    job.run(lambda report: seen.append((report.frame, report.done, report.total, report.path.exists())))
    assert seen == [(1, 1, 3, True), (2, 2, 3, True), (3, 3, 3, True)]


def test_cancelling_leaves_only_whole_frames(tmp_path):
    cancel = threading.Event()
    job = Job(Retimer([square_at(0)] * 30), tmp_path / "out.##.exr")
    with pytest.raises(CancelledError):
        job.run(lambda _: cancel.set(), cancel)
    assert 1 <= len(names_in(tmp_path)) <= 3
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(read_pixels(path), square_at(0))


def test_a_slow_motion_job_reads_each_frame_once(tmp_path, monkeypatch):
    reads, read = Counter(), Decoder.read
    monkeypatch.setattr(Decoder, "read", lambda self, number: reads.update([number]) or read(self, number))
    render(
        [interleaved(square_at(time)) for time in range(12)], tmp_path / "out", speed=0.25, plate_shutter=90, threads=1
    )
    assert reads == Counter(range(1, 13))


def test_memory_is_flat_with_length(tmp_path):
    def bytes_held(count):
        job = Job(Retimer([square_at(0)] * count, Settings(speed=0.5, threads=1)), tmp_path / "out.#.exr")
        arrays, sizes = tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain), []

        def measure(report):
            if report.done == report.total:
                sizes.extend(trace.size for trace in tracemalloc.take_snapshot().filter_traces([arrays]).traces)

        tracemalloc.start()
        job.run(measure)
        tracemalloc.stop()
        return sum(sizes)

    assert 0 < bytes_held(36) < 1.1 * bytes_held(12)


def test_the_examples_in_the_manual_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "python-api.md").read_text(encoding="utf-8")
    monkeypatch.chdir(write_plates(tmp_path, [square_at(0), square_at(1)], first=1001))
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert names_in(tmp_path / "out") == [f"retimed.{number}.exr" for number in range(1001, 1006)]
