"""The networks' shapes, written once for torch and for our own kernels.

All are local, so that a tile with enough margin equals the whole picture. Features have their channels last.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from twinshutter.arrays import Numbers


@dataclass(frozen=True)
class Layer:
    """A convolution. An odd size keeps the grid, and a size of 2 halves it."""

    name: str  # of its weights
    outputs: int
    size: int = 3
    gain: float = 1.0  # of its weights before training
    rectified: bool = False
    scale: float = 1.0
    part: tuple[int, int] | None = None  # the start and the stop of the outputs that are wanted
    hidden: bool = True  # whether only other layers read it, which lets it be stored in 16 bits


class Operations(Protocol):
    def convolve(self, layer: Layer, features: Numbers, times: Numbers = None, plus: Numbers = None) -> Numbers:
        """Zeros make up for channels that `plus` has and the layer lacks."""

    def enlarge(self, name: str, features: Numbers, plus: Numbers) -> Numbers:
        """A transposed convolution, to twice the size."""

    def joined(self, first: Numbers, second: Numbers) -> Numbers: ...

    def sigmoid(self, features: Numbers) -> Numbers: ...


class Architecture(ABC):
    """Gives outputs on the grid of its inputs. They are 0 before training."""

    inputs: int
    multiple: int  # that the height and the width must be of
    reach: int  # how many sites away an input can still affect an output; a multiple of `multiple`

    @abstractmethod
    def __call__(self, ops: Operations, features: Numbers) -> Numbers: ...


@dataclass
class UNet(Architecture):
    """One level for each of `widths`, each at half the size of the last, with that many residual `blocks`."""

    inputs: int
    outputs: int
    widths: Sequence[int]
    blocks: Sequence[int]
    attention: bool = False
    head: int = 3

    def __post_init__(self) -> None:
        self.multiple = 2 ** (len(self.widths) - 1)
        in_blocks = sum(2 * count * 2**level for level, count in enumerate(self.blocks))
        reach = self.head // 2 + in_blocks + 2 * (self.multiple - 1)
        self.reach = -(-reach // self.multiple) * self.multiple

    def __call__(self, ops: Operations, features: Numbers) -> Numbers:
        return ops.convolve(Layer("tail", self.outputs, 1, gain=0, hidden=False), self._trunk(ops, features, ""))

    def _trunk(self, ops: Operations, features: Numbers, prefix: str) -> Numbers:
        skips = []
        for level, (width, count) in enumerate(zip(self.widths, self.blocks, strict=True)):
            head = Layer(f"{prefix}head", width, self.head, 1.4, rectified=True)
            features = ops.convolve(Layer(f"{prefix}downs.{level - 1}", width, 2) if level else head, features)
            for block in range(count):
                features = self._residual(ops, features, f"{prefix}levels.{level}.{block}", width)
            skips.append(features)
        skips.pop()
        for level in reversed(range(len(skips))):
            joined = ops.enlarge(f"{prefix}ups.{level}", features, skips.pop())
            fuse = Layer(f"{prefix}fuses.{level}", self.widths[level], gain=1.4, rectified=True)
            features = ops.convolve(fuse, joined, plus=joined)
        return features

    def _residual(self, ops: Operations, features: Numbers, name: str, width: int) -> Numbers:
        """With `attention`, a third convolution decides how much of each channel to add."""
        hidden = ops.convolve(Layer(f"{name}.first", width, gain=1.4, rectified=True), features)
        gate = (
            ops.sigmoid(ops.convolve(Layer(f"{name}.gate", width, 1, hidden=False), hidden)) if self.attention else None
        )
        return ops.convolve(Layer(f"{name}.second", width, gain=0.3), hidden, gate, features)


@dataclass
class Selector(UNet):
    """Gives a logit for each of its first `count` inputs, as an offset plus a gain on that input.

    So the fine differences between those inputs need not pass through the U-Net's few channels. Its other outputs
    follow the logits.
    """

    count: int = 0

    def __call__(self, ops: Operations, features: Numbers) -> Numbers:
        trunk = self._trunk(ops, features, "context.")
        gains, offsets = (
            Layer("context.tail", self.outputs, 1, gain=0, hidden=False, scale=4, part=part)
            for part in ((0, self.count), (self.count, self.outputs))
        )
        return ops.convolve(gains, trunk, features[..., : self.outputs - self.count], ops.convolve(offsets, trunk))


class Gated(UNet):
    """Its outputs are scaled by the first input, so that they are exactly 0 where that is."""

    def __call__(self, ops: Operations, features: Numbers) -> Numbers:
        trunk = self._trunk(ops, features, "body.")
        return ops.convolve(Layer("body.tail", self.outputs, 1, gain=0, hidden=False), trunk, features[..., :1])


@dataclass
class TwoPyramids(Architecture):
    """Encodes the first `split` inputs and the others in a pyramid each, and decodes both from coarse to fine."""

    inputs: int
    split: int
    outputs: int
    widths: Sequence[int]

    def __post_init__(self) -> None:
        self.multiple = 2 ** (len(self.widths) - 1)
        self.reach = 3 * self.multiple

    def __call__(self, ops: Operations, features: Numbers) -> Numbers:
        first, second, joined = features[..., : self.split], features[..., self.split :], []
        for level, width in enumerate(self.widths):
            size = 2 if level else 1
            first = ops.convolve(Layer(f"first.{level}", width // 2, size, 1.4, rectified=True), first)
            second = ops.convolve(Layer(f"second.{level}", width, size, 1.4, rectified=True), second)
            joined.append(ops.convolve(Layer(f"joins.{level}", width, 1), ops.joined(first, second)))
        for level, width in reversed(list(enumerate(self.widths))):
            coarsest = level == len(joined) - 1
            features = joined[level] if coarsest else ops.enlarge(f"ups.{level}", features, joined[level])
            features = ops.convolve(Layer(f"levels.{level}", width, gain=1.4, rectified=True), features, plus=features)
        return ops.convolve(Layer("tail", self.outputs, 1, gain=0, hidden=False), features)
