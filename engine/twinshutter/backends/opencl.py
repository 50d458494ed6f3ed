"""Runs the kernels on an OpenCL device, from the source that the CPU's are compiled from."""

import ctypes
import os
import threading
import warnings
import weakref
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from twinshutter.backends import _kernels
from twinshutter.backends.backend import Argument, Backend
from twinshutter.backends.cpu import Cpu, thread_count
from twinshutter.backends.opencl_source import Signature, program
from twinshutter.errors import OutputError

os.environ.setdefault("PYOPENCL_NO_CACHE", "1")  # it needs a home folder to write to, and drivers have their own
import pyopencl as cl

_GROUP = 16, 4  # sites; one size for all, since some drivers compile again for each
_RUN = 4  # as in csrc/opencl/language.h
_SHORTAGES = (
    cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE,
    cl.status_code.OUT_OF_RESOURCES,
    cl.status_code.INVALID_BUFFER_SIZE,
)


def find_devices(gpus_only: bool) -> list[cl.Device]:
    """GPUs first, and of those the ones with memory of their own."""
    os.environ.setdefault("POCL_MAX_PTHREAD_COUNT", str(thread_count()))
    found: list[cl.Device] = []
    platforms: list[cl.Platform] = []
    with suppress(cl.Error):  # no driver is installed
        platforms = cl.get_platforms()
    for platform in platforms:
        if not (gpus_only and platform.name == "Portable Computing Language"):  # starting it costs more than a frame
            with suppress(cl.Error):  # a broken driver must not stop a render on the CPU
                found += platform.get_devices(cl.device_type.GPU if gpus_only else cl.device_type.ALL)
    return sorted(found, key=lambda d: (not d.type & cl.device_type.GPU, d.host_unified_memory, -d.global_mem_size))


@dataclass
class _Mirror:
    """An array's whole allocation, since kernels may read the margins around a view."""

    memory: NDArray[np.uint8]  # on the host; it does not keep the array alive
    blank: bool  # whether nothing has been written to either side
    buffer: cl.Buffer | None = None
    changed: bool = False  # on the device, since the last fetch

    @classmethod
    def of(cls, owner: NDArray[Any], blank: bool) -> "_Mirror":
        start, end = byte_bounds(owner)
        return cls(np.ctypeslib.as_array((ctypes.c_uint8 * (end - start)).from_address(start)), blank)


class OpenCl(Backend):
    """Short of memory, it first gives up what it keeps, and then leaves a kernel that still does not fit to the CPU."""

    def __init__(self, device: cl.Device) -> None:
        self.name = device.name.strip()
        source, self._signatures = program()
        exact = device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT
        try:
            self._context = cl.Context([device])
            self._queue = cl.CommandQueue(self._context)
            with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
                built = cl.Program(self._context, source).build(
                    ["-w", *["-cl-fp32-correctly-rounded-divide-sqrt"] * bool(exact)]
                )
        except cl.Error as error:
            raise OutputError(
                f"{self.name} cannot build our kernels: {str(error)[:400]}. Pass --device cpu."
            ) from error
        self._kernels = {name: cl.Kernel(built, f"launch_{name}") for name in self._signatures}
        self._kept: dict[int, _Mirror] = {}
        self._lock = threading.RLock()  # the collector may end an array's life while this is held

    def launch(self, kernel: str, arguments: tuple[Argument, ...], fresh: bool) -> None:
        _kernels.check(kernel, *arguments)
        with self._lock:
            for _ in range(2):
                try:
                    return self._launch(kernel, arguments, fresh)
                except cl.Error as error:
                    if error.code not in _SHORTAGES:
                        raise OutputError(f"{self.name} failed: {error}. Pass --device cpu.") from error
                    self._give_up_memory()
            return Cpu().launch(kernel, arguments, fresh)

    def keep(self, array: NDArray[Any], blank: bool) -> None:
        owner = _owner(array)
        with self._lock:
            if id(owner) not in self._kept:
                self._kept[id(owner)] = _Mirror.of(owner, blank)
                weakref.finalize(owner, self._forget, id(owner))

    def fetch(self, array: NDArray[Any]) -> None:
        with self._lock:
            if mirror := self._kept.get(id(_owner(array))):
                self._download(mirror)

    def _forget(self, key: int) -> None:
        with self._lock:
            del self._kept[key]

    def _give_up_memory(self) -> None:
        for mirror in list(self._kept.values()):
            self._download(mirror)
            mirror.buffer, mirror.blank = None, False

    def _launch(self, name: str, arguments: tuple[Argument, ...], fresh: bool) -> None:
        signature, passing, written, values = self._signatures[name], dict[int, _Mirror](), [], list[Any]()
        for index, (parameter, value) in enumerate(zip(signature.parameters, arguments, strict=True)):
            if not isinstance(value, np.ndarray):
                values.append(np.float32(value) if parameter.type == "float" else np.int32(value))
                continue
            key = id(owner := _owner(value))
            mirror = self._kept.get(key) or passing.setdefault(key, _Mirror.of(owner, fresh and not index))
            array, offset = value if value.ndim == 3 else value[None], value.ctypes.data - mirror.memory.ctypes.data
            shape = np.array([*array.shape, array.strides[0] // array.itemsize], np.int32)
            values += [self._buffer(mirror), np.int64(offset // array.itemsize), shape]
            written += [mirror] * parameter.written
        self._kernels[name](self._queue, _grid(signature, values[2]), _GROUP, *values)
        for mirror in written:
            mirror.changed = True
        for mirror in passing.values():
            self._download(mirror)

    def _buffer(self, mirror: _Mirror) -> cl.Buffer:
        if mirror.buffer is None:
            buffer = cl.Buffer(self._context, cl.mem_flags.READ_WRITE, mirror.memory.size)
            if mirror.blank:
                cl.enqueue_fill_buffer(self._queue, buffer, np.zeros(1, np.uint32), 0, mirror.memory.size)
            else:
                cl.enqueue_copy(self._queue, buffer, mirror.memory)
            mirror.buffer = buffer
        return mirror.buffer

    def _download(self, mirror: _Mirror) -> None:
        if mirror.changed and mirror.buffer:
            cl.enqueue_copy(self._queue, mirror.memory, mirror.buffer)
            mirror.changed = False


def _owner(array: NDArray[Any]) -> NDArray[Any]:
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array


def _grid(signature: Signature, shape: NDArray[np.int32]) -> tuple[int, ...]:
    height, width = shape[1:3] if signature.parameters[0].type == "Planes" else shape[:2]
    sites = -(-width // _RUN) if signature.sites_in_runs else width, height
    return tuple(int(count + -count % group) for count, group in zip(sites, _GROUP, strict=True))
