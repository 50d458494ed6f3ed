"""Times processes and calls. Linux and macOS."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

SIZES = {"540p": (540, 960), "1080p": (1080, 1920), "4K": (2160, 3840), "8K": (4320, 7680)}
TWINSHUTTER = sys.executable, "-m", "twinshutter"

_BYTES_IN_A_UNIT = 1 if sys.platform == "darwin" else 1024  # of ru_maxrss
_HELPER = ProcessPoolExecutor(1)


def process(*command: object, code: int = 0) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    started = time.perf_counter()
    child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert child.stderr
    said = child.stderr.read().decode()
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) != code:
        sys.exit(f"{command} failed: {said}")
    return time.perf_counter() - started, usage.ru_maxrss * _BYTES_IN_A_UNIT / 1e6


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def make_take(folder: Path, size: tuple[int, int], count: int, kind: str) -> Path:
    """In a process of its own, because a child's peak memory starts from its parent's."""
    return _HELPER.submit(_write, folder, size, count, kind).result()


def _write(folder: Path, size: tuple[int, int], count: int, kind: str) -> Path:
    from plates import write_take

    return write_take(folder, size, count, kind)


def heading(*titles: str) -> None:
    row(titles)
    row(["---"] * len(titles))


def row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
