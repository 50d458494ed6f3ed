import numpy as np
import pytest

from twinshutter.backends import cpu


@pytest.fixture(autouse=True, params=["fastest", "baseline"])
def backend(request, monkeypatch):
    monkeypatch.setattr(cpu, "BASELINE_ONLY", request.param == "baseline")


@pytest.fixture
def rng():
    return np.random.default_rng(0)
