"""Blend, from the dual-exposure paper (equation 7), and the second paper's frame generation module.

Both are networks that adjust where and how the source frames are read, so neither can invent or shift a colour.
"""

import functools

from twinshutter.arrays import Pixels, half_size
from twinshutter.backends import launch, scratch
from twinshutter.models.network import Network, Networks
from twinshutter.synthesis.reversal import Reversal, Sampling

OUTPUTS = 32  # of a network, for each sampling that it gives
SAMPLINGS = {"blend": 1, "frame_generation": 2}  # the networks in their order, and how many each gives


def samplings_of(reversal: Reversal, tones: tuple[Pixels, Pixels], networks: Networks) -> list[Sampling]:
    """The output frame is the mean of what these read."""
    samplings = [reversal.sampling]
    for name, count in SAMPLINGS.items():
        if name in networks:
            samplings = Adjustment(reversal, samplings[0], tones).by(networks[name], count)
    return samplings


class Adjustment:
    """One sampling, on the networks' grid of 2x2 blocks. `tones` are the frames', from `tones_as_pixels`."""

    def __init__(self, reversal: Reversal, sampling: Sampling, tones: tuple[Pixels, Pixels]) -> None:
        self.grid = half_size(sampling.offsets.shape)
        self._reversal, self._tones = reversal, tones
        self._before = sampling.offsets, sampling.mix
        self._flows = reversal.paths[0].flow, reversal.paths[1].flow

    def by(self, network: Network, count: int) -> list[Sampling]:
        results = [Sampling(scratch(self._before[0].shape), scratch(self._before[1].shape)) for _ in range(count)]
        network(self.grid, self.describe, functools.partial(self.apply, results))
        return results

    def describe(self, features: Pixels, left: int, top: int) -> None:
        images = *self._before, *self._tones, *self._flows, *self._reversal.landed
        launch("describe_sampling", features, left, top, *images, self._reversal.time)

    def apply(self, results: list[Sampling], outputs: Pixels, left: int, top: int) -> None:
        for index, result in enumerate(results):
            images = result.offsets, result.mix, *self._before, *self._flows
            launch("adjust_sampling", outputs, left, top, index * OUTPUTS, gain(index), *images, self._reversal.time)


def gain(index: int) -> float:
    """Each of a network's samplings has its own, or they would start alike and stay so in training."""
    return 1.0 + index
