"""The OpenCL backend against the CPU, and the choice between them."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pyopencl as cl
import pytest

from footage import named, square_at, square_mask, write_layers
from raw_footage import mosaic
from takes import plates
from twinshutter import Retimer, Settings, UsageError
from twinshutter.backends import opencl as opencl_module
from twinshutter.backends.backend import Backend
from twinshutter.backends.launching import CPU
from twinshutter.backends.opencl_source import program
from twinshutter.render import device as device_module
from twinshutter.render import retimer as retimer_module
from twinshutter.render.device import Device, find_device
from twinshutter.render.device_trial import Trial

KERNEL_TOLERANCE = 1e-5  # of a result's largest value
FRAME_TOLERANCE = 1e-3  # of a frame's mean; a last bit can tip a choice between two motions


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    def layers(n):
        inside = np.float32(square_mask(n))
        ids = named("crypto00", "RGBA", np.dstack([1 + inside, np.ones_like(inside), 0 * inside, 0 * inside]))
        return named("", "RGB", square_at(n)) | named("N", "XYZ", square_at(n)) | ids | {"Z": 9 - 7 * inside}

    def with_ball(n):
        frame = np.float32(square_at(n))
        frame[80:88, 10 + 30 * n : 18 + 30 * n] = 1
        return frame

    layered = write_layers(tmp_path_factory.mktemp("layers"), map(layers, range(3)))
    return [
        (plates("columns", 4), Settings(quality="best", plate_shutter=90, extras="vectors,stmaps,confidence")),
        (
            [np.uint16(mosaic(square_at(n), "RGGB", 0)) for n in range(3)],
            Settings(cfa="RGGB", white=4095, quality="draft"),
        ),
        (layered, Settings(shutter=90, speed=0.5)),
        ([with_ball(n)[:-1, :-3] for n in range(3)], Settings(texture="smooth")),
        (np.ones((3, 1, 1), np.float32), Settings()),
    ]


class Both(Backend):
    """Runs each launch on the CPU and, from the same inputs, on another backend."""

    def __init__(self, other):
        self.other, self.compared = other, set()

    def launch(self, kernel, arguments, fresh):
        parameters = program()[1][kernel].parameters
        written = [array for array, parameter in zip(arguments, parameters, strict=True) if parameter.written]
        before = [array.copy() for array in written]
        self.other.launch(kernel, arguments, False)
        theirs = [array.copy() for array in written]
        for array, old in zip(written, before, strict=True):
            array[...] = old
        CPU.launch(kernel, arguments, False)
        for ours, found, old in zip(written, theirs, before, strict=True):
            changed = ours[(ours != old) & np.isfinite(ours)]
            np.testing.assert_allclose(
                found, ours, 0, KERNEL_TOLERANCE * np.abs(changed).max(initial=0), err_msg=kernel
            )
        self.compared.add(kernel)


def test_every_kernel_agrees_with_the_cpu(cases, opencl, monkeypatch):
    both = Both(opencl)
    monkeypatch.setattr(retimer_module, "find_device", lambda *_, **__: Device("opencl", "both", both, "cpu"))
    for source, settings in cases:
        Retimer(source, settings).frame_at(2.25)
    assert both.compared == program()[1].keys()


def assert_alike(source, settings):
    retimers = [Retimer(source, replace(settings, device=device)) for device in ("cpu", "opencl")]
    for time in 2, 2.25, 2.5:
        wanted, found = (retimer.frame_at(time).pixels for retimer in retimers)
        assert (np.abs(found - wanted).mean(axis=(0, 1)) <= FRAME_TOLERANCE * np.abs(wanted).mean(axis=(0, 1))).all()


@pytest.mark.usefixtures("opencl")
def test_whole_retimes_agree_with_the_cpu(cases):
    for source, settings in cases:
        assert_alike(source, settings)


def test_an_intervals_frames_and_motion_stay_on_the_device(opencl, monkeypatch):
    retimer = Retimer(plates("plain"), Settings(device="opencl"))
    retimer.frame_at(2.25)
    interval, sources, copy, sent = retimer.timeline.interval(2), retimer.timeline.sources, cl.enqueue_copy, set()

    def spy(queue, target, source):
        sent.add(source.ctypes.data if isinstance(source, np.ndarray) else None)
        return copy(queue, target, source)

    monkeypatch.setattr(cl, "enqueue_copy", spy)
    retimer.frame_at(2.75)
    held = [*interval.tones, *(array for paths in interval.paths for array in (paths.flow, paths.bend, paths.priority))]
    held += [array for number in (2, 3) for array in (sources[number].frame.sharp, sources[number].proxy.sharp[0])]
    assert len(sent) > 1
    assert not sent & {array.ctypes.data for array in held}


@pytest.mark.parametrize("room", [300_000, 60_000, 0])
def test_a_device_short_of_memory_still_gives_the_frame(cases, opencl, monkeypatch, room):
    new_buffer, living, refusals = cl.Buffer, [], []

    def limited(context, flags, size):
        if size + sum(mirror.memory.size for mirror in list(opencl._kept.values()) if mirror.buffer) > room:
            refusals.append(size)
            size = 0  # which the driver refuses as it does one that is too large
        living.append(size)
        return new_buffer(context, flags, size)

    monkeypatch.setattr(cl, "Buffer", limited)
    assert_alike(*cases[0])
    assert refusals
    assert any(living) == bool(room)


@pytest.fixture
def undecided(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(device_module, "_torch_kinds", lambda gpus: [])
    device_module._fastest.cache_clear()
    yield
    device_module._fastest.cache_clear()


@pytest.mark.usefixtures("opencl", "undecided")
def test_auto_never_takes_a_cpu_driver_and_says_what_it_took(tmp_path, twinshutter):
    if opencl_module.find_devices(gpus_only=True):
        pytest.skip("needs a machine without a GPU")
    source = write_layers(tmp_path / "in", [named("", "RGB", square_at(0))])
    assert twinshutter("retime", source, tmp_path / "o.#.exr")[1].startswith("Device: the CPU\n")
    assert "through OpenCL" in twinshutter("retime", source, tmp_path / "o.#.exr", "--device", "opencl")[1]


class Broken(Backend):
    def launch(self, kernel, arguments, fresh):
        CPU.launch(kernel, arguments, fresh)
        if kernel == "follow_paths":
            arguments[0][:] = 0


@pytest.mark.usefixtures("undecided")
@pytest.mark.parametrize(
    ("kernels", "seconds", "kind"), [(CPU, 0.1, "opencl"), (CPU, 9, "cpu"), (Broken(), 0.1, "cpu")]
)
def test_auto_takes_a_gpu_only_if_it_is_right_and_faster_and_keeps_to_that(monkeypatch, kernels, seconds, kind):
    monkeypatch.setattr(
        opencl_module, "find_devices", lambda gpus_only: [SimpleNamespace(name="GPU", driver_version="1")]
    )
    monkeypatch.setattr(device_module, "_named", lambda name: Device(name, name, kernels, "cpu"))
    run, times = Trial.seconds_on, iter([1, seconds])
    monkeypatch.setattr(Trial.__init__, "__defaults__", ((96, 128),))
    monkeypatch.setattr(Trial, "seconds_on", lambda *arguments: run(*arguments) and next(times))
    for _ in range(2):
        assert find_device("auto", with_networks=False).kind == kind
        device_module._fastest.cache_clear()


def test_an_opencl_device_that_is_missing_is_an_error(monkeypatch):
    monkeypatch.setattr(opencl_module, "find_devices", lambda gpus_only: [])
    with pytest.raises(UsageError, match="no OpenCL device"):
        device_module._named.__wrapped__("opencl")
