import numpy as np
import pytest

from twinshutter.backends import cpu


@pytest.fixture(autouse=True, params=range(cpu.LEVEL + 1))
def backend(request, monkeypatch):
    monkeypatch.setattr(cpu, "LEVEL", request.param)


@pytest.fixture
def rng():
    return np.random.default_rng(0)
