"""How much of the machine this process may use, and how it takes that."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path, PurePosixPath

_MEMBERSHIP, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8  # from malloc.h


def prepare_process() -> None:
    """For a process of our own, before it imports numpy."""
    # numpy's BLAS would start a thread on every core, whatever --threads says, for a few small systems.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _tune_heap(_M_ARENA_MAX, 1)  # so that what one thread frees serves another
    keep_freed_memory()


def keep_freed_memory() -> None:
    """For the whole process. glibc would hand each freed frame back, and fresh pages cost more than most kernels."""
    _tune_heap(_M_MMAP_MAX, 0)
    _tune_heap(_M_TRIM_THRESHOLD, 1 << 30)


def _tune_heap(option: int, value: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(option, value)


def usable_cores() -> int:
    """The least of the affinity mask, the control groups' quotas, and what OpenCue booked."""
    affinity = getattr(os, "sched_getaffinity", None)  # Linux only
    limits: list[float] = [len(affinity(0)) if affinity else os.cpu_count() or 1]
    for names in ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]:
        limits += [quota / period for quota, period in _group_limits("cpu", names)]
    with suppress(KeyError, ValueError):
        limits.append(float(os.environ["CUE_THREADS"]))
    return ceil(min(limit for limit in limits if limit > 0))


def usable_memory() -> int:
    """In bytes: the machine's, or less where a control group says so."""
    import psutil  # only jobs ask

    limits = (limit for name in ("memory.max", "memory.limit_in_bytes") for (limit,) in _group_limits("memory", [name]))
    return min([int(psutil.virtual_memory().total), *limits])


def _group_limits(controller: str, names: list[str]) -> Iterator[list[int]]:
    """The numbers in those files, for this process's control group and each above it, in version 1 or 2."""
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers and controller not in controllers.split(","):
                continue
            group = PurePosixPath(path.lstrip("/"))
            for folder in (_GROUPS / controllers / level for level in (group, *group.parents)):
                with suppress(OSError, ValueError):  # "max" is no limit
                    yield [int(word) for name in names for word in (folder / name).read_text().split()]
