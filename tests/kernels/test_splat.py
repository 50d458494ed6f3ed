import numpy as np
import pytest

from twinshutter import backends
from twinshutter.motion.splat import splat
from twinshutter.motion.trajectory import Paths
from twinshutter.synthesis.reversal import reverse


def splatted(moved, priority):
    """Weight, weighted dx and dy, and area, with a tent around each landing point."""
    y, x = np.indices(priority.shape)
    across = np.maximum(1 - np.abs((x + moved[0]).ravel()[:, None] - x[0]), 0)
    down = np.maximum(1 - np.abs((y + moved[1]).ravel()[:, None] - y[:, 0]), 0)
    values = np.stack([priority, *(priority * moved), np.ones_like(priority)]).reshape(4, -1)
    return np.einsum("cp,py,px->yxc", values, down, across)


@pytest.mark.parametrize("size", [(1, 1), (19, 23)])
def test_splat_matches_a_tent_around_each_landing_point(rng, size):
    moved = np.float32(np.round(rng.normal(0, 3, (2, *size)) * 64) / 64)  # the kernel's own steps
    priority = rng.integers(1, 50, size).astype(np.float32)
    sums = backends.fetched(splat(moved, priority)) / (64**2 * np.array([256, 256**2, 256**2, 1]))
    np.testing.assert_allclose(sums, splatted(moved, priority), atol=1e-3)


def test_splat_is_the_same_on_any_number_of_threads(rng):
    moved, priority = rng.normal(0, 20, (2, 70, 50)).astype(np.float32), 1 + rng.random((70, 50), np.float32)
    results = []
    for threads in (5, 1, 2):
        backends.set_threads(threads)
        results.append(backends.fetched(splat(moved, priority)))
    assert (results[0] == results[1]).all()
    assert (results[0] == results[2]).all()


def test_a_bar_covers_the_ground_and_each_side_comes_from_the_frame_that_sees_it():
    def paths(left, travel):
        flow, priority = np.zeros((2, 8, 80), np.float32), np.ones((8, 80), np.float32)
        flow[0, :, left : left + 24], priority[:, left : left + 24] = travel, 50
        return Paths(flow, np.zeros((6, 8, 80), np.float32), priority, np.zeros((2, 0), int))

    sampling = reverse(paths(10, 24), paths(34, -24), 0.5).sampling
    np.testing.assert_allclose(
        backends.fetched(sampling.offsets)[4, 22:46], np.tile([-12, 0, 12, 0], (24, 1)), atol=0.3
    )
    behind, ahead = sampling.mix[0, 4, [16, 52]]
    assert behind > 0.95
    assert ahead < 0.05
