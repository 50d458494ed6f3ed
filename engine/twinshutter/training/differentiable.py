"""Warping and flow reversal in torch, for their gradients. The tests hold the kernels to these.

Tensors are (batch, channels, height, width), and positions are (x, y) in pixels.
"""

import torch
from torch import Tensor
from torch.nn import functional

from twinshutter.synthesis.reversal import FEATHER

_UNSEEN, _FAVOUR = 0.02, 0.3  # as in csrc/kernels/reversal.h
_FARTHEST_NUDGE, _CRISPEST, _SOFTEST = 4.0, -0.1, 0.33  # as in csrc/kernels/adjust.h
_FREE_SHARE, _PATHS_AGREE = 0.2, 1.0
_TEAR = 3.0  # as in csrc/kernels/blend.h


def pixel_positions(like: Tensor) -> Tensor:
    height, width = like.shape[2:]
    y, x = torch.meshgrid(*(torch.arange(size, device=like.device) for size in (height, width)), indexing="ij")
    return torch.stack([x, y])[None].to(like.dtype)


def sampled(images: Tensor, positions: Tensor, mode: str = "bilinear") -> Tensor:
    last = (positions.new_tensor(images.shape[:1:-1]) - 1).clamp(min=1)
    return functional.grid_sample(images, positions.permute(0, 2, 3, 1) * (2 / last) - 1, mode, "border", True)


def splatted(moved: Tensor, priority: Tensor) -> Tensor:
    """The weight, the weighted displacement and the area that land on each pixel."""
    count, _, height, width = moved.shape
    x, y = (pixel_positions(moved) + moved).flatten(2).unbind(1)
    left, top = x.detach().floor(), y.detach().floor()
    values = torch.cat([priority, priority * moved, torch.ones_like(priority)], 1).flatten(2)
    sums = moved.new_zeros(count, 4, (height + 2) * (width + 2))  # a border takes what leaves the picture
    for row, down in ((top, 1 - (y - top)), (top + 1, y - top)):
        for column, across in ((left, 1 - (x - left)), (left + 1, x - left)):
            index = ((row.clamp(-1, height) + 1) * (width + 2) + column.clamp(-1, width) + 1).long()
            sums.scatter_add_(2, index[:, None].expand(-1, 4, -1), values * (across * down)[:, None])
    return sums.view(count, 4, height + 2, width + 2)[..., 1:-1, 1:-1]


def reversed_flow(moved: Tensor, priority: Tensor, time: Tensor) -> tuple[Tensor, Tensor]:
    """The offsets into each frame, and each frame's weight. The batch holds the start frames, then the end frames.

    `time` is how far each frame is from the output frame, from 0.05 to 0.95.
    """
    weight, weighted, area = splatted(moved, priority).split_with_sizes([1, 2, 1], 1)
    back, landed = -weighted / weight.clamp(min=1e-4), area > 1e-4
    guess = torch.where(_others(landed), -_others(back) * time / (1 - time), -moved)
    rank = weight / area.clamp(min=1e-4)
    lead = (rank - _others(rank)) / (rank + _others(rank) + 1 / 256) * _FAVOUR
    seen = ((2 * area).clamp(max=1) * (1 + lead) + _UNSEEN) * (1 - time)
    return torch.where(landed, back, guess), _feathered(seen / (seen + _others(seen)))


def adjusted(sampling: Tensor, to_other_paths: Tensor, outputs: Tensor, time: Tensor) -> Tensor:
    """A sampling (four offsets, the share and the softness), changed by a network's outputs for its 2x2 blocks."""
    count, _, height, width = outputs.shape
    change = torch.unflatten(outputs, 1, (2, 2, 8)).permute(0, 3, 4, 1, 5, 2).reshape(count, 8, 2 * height, 2 * width)
    nudge, taken, more_share, more_softness = change.split_with_sizes([4, 2, 1, 1], 1)
    offsets, share, softness = sampling.split_with_sizes([4, 1, 1], 1)
    fade, between = 2 * torch.cat([time, 1 - time], 1), time * (1 - time)
    nudge = (nudge * fade.repeat_interleave(2, 1)).clamp(-_FARTHEST_NUDGE, _FARTHEST_NUDGE)
    detour = ((taken * fade).clamp(-1, 1)[:, :, None] * torch.unflatten(to_other_paths, 1, (2, 2))).flatten(1, 2)
    leeway = _FREE_SHARE + 4 * (to_other_paths.abs().sum(1, keepdim=True) - _PATHS_AGREE).clamp(min=0)
    share = (share + between * (2 * more_share).clamp(-leeway, leeway)).clamp(0, 1)
    return torch.cat(
        [offsets + nudge + detour, share, (softness + between * more_softness).clamp(_CRISPEST, _SOFTEST)], 1
    )


def blended(frames: Tensor, sampling: Tensor, corner: Tensor) -> Tensor:
    """The full-size picture that a sampling reads from two frames of one channel each, for a crop at `corner`."""
    full_size = _doubled(_doubled(sampling, 2), 3)
    offsets, share, softness = full_size.split_with_sizes([4, 1, 1], 1)
    positions = (pixel_positions(share) + corner)[:, None] + 2 * torch.unflatten(offsets, 1, (2, 2))
    start, end = (
        sampled(frames.flatten(0, 1)[:, None], positions.flatten(0, 1), "bicubic")
        .view(-1, 2, *share.shape[2:])
        .chunk(2, 1)
    )
    with torch.no_grad():  # a frame gives way as its position leaves the picture
        last = (positions.new_tensor(frames.shape[:1:-1]) - 1)[:, None, None]
        outside = (positions - positions.clamp(min=0).minimum(last)).abs().sum(2)
        start_seen, end_seen = (1 + 8 * outside.square()).square().reciprocal().chunk(2, 1)
    of_start, of_end = (1.001 - share) * start_seen, (share + 0.001) * end_seen
    picture = torch.lerp(start, end, of_end / (of_start + of_end))
    for axis in (2, 3):
        picture = picture + softness * (picture.roll(1, axis) + picture.roll(-1, axis) - 2 * picture)
    return picture


def _doubled(sampling: Tensor, axis: int) -> Tensor:
    steps = sampling.diff(dim=axis)
    whole = steps[:, :4].detach().abs().amax(1, keepdim=True) <= _TEAR
    steps = steps * (torch.cat([whole.expand(-1, 4, -1, -1), torch.ones_like(whole).expand(-1, 2, -1, -1)], 1) / 4)
    edge = torch.zeros_like(sampling.narrow(axis, 0, 1))
    halves = sampling - torch.cat([edge, steps], axis), sampling + torch.cat([steps, edge], axis)
    return torch.stack(halves, axis + 1).flatten(axis, axis + 1)


def _others(values: Tensor) -> Tensor:
    return values.roll(len(values) // 2, 0)


def _feathered(plane: Tensor) -> Tensor:
    def blur(size: int) -> Tensor:
        places = torch.arange(size, device=plane.device)
        return ((places[:, None] - places).square() / (-2 * FEATHER**2)).clamp(min=-40).softmax(1)

    return blur(plane.shape[2]) @ plane @ blur(plane.shape[3]).T
