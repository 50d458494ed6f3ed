import numpy as np
import pytest

from twinshutter.motion.evidence import Evidence
from twinshutter.motion.trajectory import bend_shapes, fit_bend


def evidence(share, deviation, confidence=1e7):
    return Evidence(share, np.full((2, 1, 1), deviation, np.float32), np.full((1, 1), confidence, np.float32))


def deviation_at(share, bend):
    return float(np.dot(bend_shapes(share), bend[::2, 0, 0]))


def test_sure_evidence_of_a_curve_is_followed_between_the_frames():
    def curve(share):
        return share * (share - 1) * (3 + 2 * share - share**2)

    bend = fit_bend([evidence(share, curve(share)) for share in (-1, -0.2, 0.8, 2)], (1, 1))
    assert deviation_at(0.4, bend) == pytest.approx(curve(0.4), rel=1e-3)


def test_without_confidence_a_path_is_straight():
    assert not fit_bend([], (1, 1)).any()
    assert not fit_bend([evidence(-0.2, 30, confidence=0)], (1, 1)).any()


def test_weak_evidence_gives_way_to_strong():
    bend = fit_bend([evidence(-1, 20, 0.1), evidence(-0.2, 0, 1e4), evidence(0.8, 0, 1e4)], (1, 1))
    assert abs(deviation_at(0.5, bend)) < 0.02
