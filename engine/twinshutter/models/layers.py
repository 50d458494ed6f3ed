"""Parts that the networks share. All are local, so that a tile with enough margin equals the whole picture."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn


class Convolution(nn.Conv2d):
    """Keeps the size, or with a stride divides it exactly."""

    def __init__(self, inputs: int, outputs: int, size: int = 3, stride: int = 1, gain: float = 1.0) -> None:
        super().__init__(inputs, outputs, size, stride, (size - stride) // 2)
        nn.init.normal_(self.weight, std=gain / (inputs * size * size) ** 0.5)
        assert self.bias is not None
        nn.init.zeros_(self.bias)


class Residual(nn.Module):
    """Two convolutions added to their input. With `attention`, a third decides how much of each channel to add."""

    def __init__(self, width: int, attention: bool = False) -> None:
        super().__init__()
        self.first = Convolution(width, width, gain=1.4)
        self.second = Convolution(width, width, gain=0.3)
        self.gate = Convolution(width, width, 1) if attention else None

    def forward(self, features: Tensor) -> Tensor:
        hidden = self.first(features).relu_()
        change: Tensor = self.second(hidden)
        return features + (change * self.gate(hidden).sigmoid() if self.gate else change)


class Architecture(nn.Module):
    """Maps (batch, inputs, height, width) to outputs of the same size, which are 0 before training."""

    inputs: int
    multiple: int  # that the height and the width must be of
    reach: int  # how many sites away an input can still affect an output; a multiple of `multiple`

    def scale_outputs(self, factor: float) -> None:
        for name, parameter in self.named_parameters():
            if "tail" in name:
                parameter.data *= factor


class UNet(Architecture):
    """One level for each of `widths`, each at half the size of the last, with that many residual `blocks`."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        widths: Sequence[int],
        blocks: Sequence[int],
        attention: bool = False,
        head: int = 3,
    ) -> None:
        super().__init__()
        self.head = Convolution(inputs, widths[0], head, gain=1.4)
        self.levels = nn.ModuleList(
            nn.Sequential(*(Residual(width, attention) for _ in range(count)))
            for width, count in zip(widths, blocks, strict=True)
        )
        self.downs = nn.ModuleList(Convolution(fine, coarse, 2, 2) for fine, coarse in pairwise(widths))
        self.ups = nn.ModuleList(nn.ConvTranspose2d(coarse, fine, 2, 2) for fine, coarse in pairwise(widths))
        self.fuses = nn.ModuleList(Convolution(width, width, gain=1.4) for width in widths[:-1])
        self.tail = Convolution(widths[0], outputs, 1, gain=0)
        self.inputs, self.multiple = inputs, 2 ** (len(widths) - 1)
        reach = head // 2 + sum(2 * count * 2**level for level, count in enumerate(blocks)) + 2 * (self.multiple - 1)
        self.reach = -(-reach // self.multiple) * self.multiple

    def forward(self, features: Tensor) -> Tensor:
        skips = [self.levels[0](self.head(features).relu_())]
        for level, down in enumerate(self.downs, 1):
            skips.append(self.levels[level](down(skips[-1])))
        features = skips.pop()
        for level in reversed(range(len(skips))):
            joined = self.ups[level](features).add_(skips[level])
            features = torch.relu_(self.fuses[level](joined)) + joined
        outputs: Tensor = self.tail(features)
        return outputs


class Selector(Architecture):
    """Gives a logit for each of its first `count` inputs, as an offset plus a gain on that input: both from a U-Net.

    So the fine differences between those inputs need not pass through the U-Net's few channels. Its other outputs
    follow the logits.
    """

    def __init__(self, context: UNet, count: int) -> None:
        super().__init__()
        self.context, self.count = context, count
        self.inputs, self.multiple, self.reach = context.inputs, context.multiple, context.reach

    def forward(self, features: Tensor) -> Tensor:
        raw: Tensor = self.context(features)
        outputs = raw[:, self.count :] * 4
        outputs[:, : self.count].addcmul_(raw[:, : self.count], features[:, : self.count], value=4)
        return outputs


class Gated(Architecture):
    """A U-Net whose outputs are scaled by the first input, so that they are exactly 0 where that is."""

    def __init__(self, body: UNet) -> None:
        super().__init__()
        self.body = body
        self.inputs, self.multiple, self.reach = body.inputs, body.multiple, body.reach

    def forward(self, features: Tensor) -> Tensor:
        outputs: Tensor = self.body(features)
        return outputs.mul_(features[:, :1])


class TwoPyramids(Architecture):
    """Encodes the first `split` inputs and the others in a pyramid each, and decodes both from coarse to fine."""

    def __init__(self, inputs: int, split: int, outputs: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.split = split
        self.first = _pyramid(split, [width // 2 for width in widths])
        self.second = _pyramid(inputs - split, widths)
        self.joins = nn.ModuleList(Convolution(width + width // 2, width, 1) for width in widths)
        self.levels = nn.ModuleList(Convolution(width, width, gain=1.4) for width in widths)
        self.ups = nn.ModuleList(nn.ConvTranspose2d(coarse, fine, 2, 2) for fine, coarse in pairwise(widths))
        self.tail = Convolution(widths[0], outputs, 1, gain=0)
        self.inputs, self.multiple = inputs, 2 ** (len(widths) - 1)
        self.reach = 3 * self.multiple

    def forward(self, features: Tensor) -> Tensor:
        first, second, joined = features[:, : self.split], features[:, self.split :], []
        for encode_first, encode_second, join in zip(self.first, self.second, self.joins, strict=True):
            first, second = encode_first(first).relu_(), encode_second(second).relu_()
            joined.append(join(torch.cat([first, second], 1)))
        for level in reversed(range(len(joined))):
            features = joined[level] + self.ups[level](features) if level < len(self.ups) else joined[level]
            features = torch.relu_(self.levels[level](features)) + features
        outputs: Tensor = self.tail(features)
        return outputs


def _pyramid(inputs: int, widths: Sequence[int]) -> nn.ModuleList:
    downs = (Convolution(fine, coarse, 2, 2, 1.4) for fine, coarse in pairwise(widths))
    return nn.ModuleList([Convolution(inputs, widths[0], 1, gain=1.4), *downs])
