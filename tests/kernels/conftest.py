import numpy as np
import pytest

from twinshutter import backends
from twinshutter.backends import cpu


@pytest.fixture(autouse=True, params=[*range(cpu.LEVEL + 1), "opencl"])
def backend(request, monkeypatch):
    """Each of the CPU's instruction sets, and OpenCL."""
    if request.param == "opencl":
        with backends.running_on(request.getfixturevalue("opencl")):
            yield
    else:
        monkeypatch.setattr(cpu, "LEVEL", request.param)
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)
