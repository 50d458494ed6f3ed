import numpy as np
import pytest
import torch

from twinshutter.backends import compute
from twinshutter.motion.blocks import warp
from twinshutter.training.differentiable import pixel_positions, sampled


@pytest.mark.parametrize("size", [(1, 1), (5, 3), (33, 67)])
def test_warp_is_bilinear_and_holds_the_border(rng, size):
    planes, flow = rng.random((3, *size), np.float32), rng.normal(0, 4, (2, *size)).astype(np.float32)
    images, moves = torch.from_numpy(planes).double()[None], torch.from_numpy(flow).double()[None]
    np.testing.assert_allclose(warp(planes, flow), sampled(images, pixel_positions(moves) + moves)[0], atol=1e-5)


def test_wild_flow_reads_nothing_outside_the_picture(rng):
    planes = rng.random((1, 4, 4), np.float32)
    flow = np.resize(np.float32([np.nan, np.inf, -np.inf, 1e30, -1e30]), (2, 4, 4))
    assert np.isin(warp(planes, flow).round(5), planes.round(5)).all()


def blended(start, end, offsets, share, softness=0.0):
    grid = (start.shape[0] + 1) // 2, (start.shape[1] + 1) // 2
    mix = np.stack([np.full(grid, share, np.float32), np.full(grid, softness, np.float32)])
    field = np.broadcast_to(np.float32(offsets) / 2, (*grid, 4)).copy()
    return compute("blend_frames", start.shape, start, end, field, mix, 0.65, min(start.shape[2], 3))


@pytest.mark.parametrize("channels", [1, 3, 4, 7])
def test_whole_offsets_mix_source_pixels(rng, channels):
    start, end = rng.random((2, 21, 37, channels), np.float32)
    expected = 0.75 * start[1:-3, 5:] + 0.25 * end[4:, :-5]
    np.testing.assert_allclose(blended(start, end, (2, -1, -3, 2), 0.25)[2:-2, 3:-2], expected, atol=1e-6)


def test_between_pixels_a_wave_keeps_its_place_and_its_height():
    def wave(dx, dy):
        y, x = np.indices((24, 40))
        return np.float32(2 + np.sin(0.9 * (x + dx)) + np.cos(0.7 * (y + dy)))[..., None]

    result = blended(wave(0, 0), wave(0, 0), (0.5, -0.3, 0.5, -0.3), 0.5)
    assert np.abs(result - wave(0.5, -0.3))[3:-3, 3:-3].max() < 0.04  # bilinear misses by 0.15


def test_softness_adds_the_second_difference():
    parabola = np.float32(100 + np.indices((12, 20))[1] ** 2)[..., None]
    np.testing.assert_allclose(blended(parabola, parabola, (0,) * 4, 0.5, 0.25)[:, 2:-2], parabola[:, 2:-2] + 0.5)


def test_a_frame_whose_position_is_outside_gives_way():
    start, end = np.zeros((8, 20, 3), np.float32), np.ones((8, 20, 3), np.float32)
    row = blended(start, end, (-6, 0, 0, 0), 0.5)[4, :, 0]
    assert row[:5].min() > 0.99
    assert (row[6:] == 0.5).all()


def test_a_kernel_refuses_arrays_that_it_would_misread(rng):
    planes = rng.random((2, 6, 6), np.float32)
    with pytest.raises(TypeError):
        warp(planes.astype(np.float64), planes)
    with pytest.raises(ValueError, match="strided"):
        warp(planes[:, :, ::2], planes)
