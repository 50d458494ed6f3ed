import numpy as np
import pytest

from footage import texture
from twinshutter import Retimer, Settings
from twinshutter.evaluation import tracking
from twinshutter.evaluation.nonuniformity import class_of, nonuniformity, plate_nonuniformity

TIMES = np.linspace(-0.5, 0.5, 8)


def exact(shifts):
    return nonuniformity(np.float32([[(shift, 0)] for shift in shifts]), TIMES)


def tracks_of(frames):
    tracker = tracking.Tracker()
    for frame in frames:
        tracker.add(frame)
    return tracker.tracks()


def test_the_error_of_a_line_fit_over_the_distance_travelled():
    bent = [(0, 0), (4, 3), (8, 0)]  # misses its line by 1, 2 and 1, and travels 10
    steady, jitter = [(0, 0), (5, 5), (10, 10)], [(0, 0), (0.9, 0), (0, 0)]

    def of(*points):
        return nonuniformity(np.float32(points).swapaxes(0, 1), [0, 1, 2])

    assert (of(bent), of(steady), of(jitter)) == pytest.approx((0.2, 0, 0))
    assert (of(bent, bent, steady), of(bent, steady, steady)) == pytest.approx((0.2, 0))


def test_the_classes_split_the_papers_range_in_four():
    values = (0, 0.037, 0.038, 0.08, 0.12, 3, None)
    assert list(map(class_of, values)) == ["easy", "easy", "medium", "difficult", "extreme", "extreme", None]


@pytest.mark.parametrize("bend", [0, 12, 24])
@pytest.mark.parametrize("longest_side", [1280, 80], ids=["whole", "shrunk"])
def test_tracking_measures_a_known_path(pan, monkeypatch, bend, longest_side):
    monkeypatch.setattr(tracking, "_LONGEST_SIDE", longest_side)
    shifts = 20 * TIMES + bend * TIMES**2
    assert nonuniformity(tracks_of(pan(shifts)), TIMES) == pytest.approx(exact(shifts), rel=0.15, abs=0.005)


def test_points_that_leave_the_frame_are_left_out(pan):
    assert 130 < tracks_of(pan([0, 10, 20]))[0, :, 0].max() < 142


def test_nothing_is_followed_across_a_cut():
    assert tracks_of([texture(seed, 240, 320) for seed in range(3)]) is None


def test_a_plate_is_measured_over_one_frame_period(pan):
    def path(time):
        return 5 * time + 6 * time**2

    retimer = Retimer(pan(path(np.arange(-1, 2))), Settings(layout="none"))
    assert plate_nonuniformity(retimer) == pytest.approx(exact(path(TIMES)), rel=0.15)
