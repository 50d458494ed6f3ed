"""Training follows the gradients of torch versions of the kernels, so the two must agree."""

import cv2
import numpy as np
import pytest
import torch

from footage import texture
from twinshutter.backends import fetched
from twinshutter.motion.trajectory import Paths
from twinshutter.sensor.merge import Merged
from twinshutter.synthesis.adjustment import Adjustment
from twinshutter.synthesis.blend import blend
from twinshutter.synthesis.reversal import Sampling, reverse
from twinshutter.training import differentiable

HEIGHT, WIDTH, TIME = 24, 32, 0.3


@pytest.fixture
def reversal(rng):
    def paths(left, travel):
        flow = cv2.resize(rng.normal(0, 0.5, (3, 3, 2)), (WIDTH, HEIGHT)).transpose(2, 0, 1).astype(np.float32, "C")
        priority = np.full((HEIGHT, WIDTH), 2, np.float32)
        flow[0, 6:18, left : left + 10] += travel
        priority[6:18, left : left + 10] = 40
        return Paths(flow, np.zeros((6, HEIGHT, WIDTH), np.float32), priority, np.zeros((2, 0), int))

    return reverse(paths(6, 7.3), paths(13, -7.3), TIME)


def as_tensor(sampling):
    return torch.from_numpy(np.concatenate([fetched(sampling.offsets).transpose(2, 0, 1), sampling.mix]))[None]


def test_reversal(reversal):
    start, end = reversal.paths
    moved = torch.from_numpy(np.stack([start.moved(TIME), end.moved(1 - TIME)]))
    priority = torch.from_numpy(np.stack([start.priority, end.priority]))[:, None]
    offsets, weights = differentiable.reversed_flow(moved, priority, torch.tensor([TIME, 1 - TIME]).view(2, 1, 1, 1))
    kernel = as_tensor(reversal.sampling)[0]
    # The kernel lands pixels in steps of 1/64, which matters where next to nothing lands.
    assert (offsets.flatten(0, 1) - kernel[:4]).abs().quantile(0.98) < 0.03
    np.testing.assert_allclose(weights[1, 0, 4:-4, 4:-4], kernel[4, 4:-4, 4:-4], atol=0.01)


def test_adjustment(reversal, rng):
    before, tones = reversal.sampling, np.zeros((HEIGHT, WIDTH, 4), np.float32)
    adjustment = Adjustment(reversal, before, (tones, tones))
    outputs = rng.normal(0, 1.5, (*adjustment.grid, 32)).astype(np.float32)
    after = Sampling(np.empty_like(before.offsets), np.empty_like(before.mix))
    adjustment.apply([after], outputs, 0, 0)

    offsets = as_tensor(before)[0, :4].view(2, 2, HEIGHT, WIDTH)
    flows = torch.from_numpy(np.stack([paths.flow for paths in reversal.paths]))
    onward = offsets + differentiable.sampled(flows, differentiable.pixel_positions(flows) + offsets, "nearest")
    gaps = (onward.flip(0) - offsets).view(1, 4, HEIGHT, WIDTH)
    changes, time = torch.from_numpy(outputs)[None].permute(0, 3, 1, 2), torch.full((1, 1, 1, 1), TIME)
    np.testing.assert_allclose(
        as_tensor(after), differentiable.adjusted(as_tensor(before), gaps, changes, time), atol=1e-4
    )


def test_blend(reversal):
    frames = texture(0, 2 * HEIGHT, 2 * WIDTH)[..., :2] + 1
    reversal.sampling.mix[1] = 0.1
    kernel = blend(*(Merged(frames[..., [index]].copy(), 1) for index in (0, 1)), [reversal.sampling])[..., 0]
    images = torch.from_numpy(frames)[None].permute(0, 3, 1, 2)
    picture = differentiable.blended(images, as_tensor(reversal.sampling), torch.zeros(1, 2, 1, 1))[0, 0]
    assert np.abs(kernel - picture.numpy())[1:-1, 1:-1].mean() < 0.004  # torch's cubic is a little crisper
