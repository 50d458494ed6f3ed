"""Teaches the flow refiner: from the frame in between, through the reversal, and from exact flow in scenes."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from twinshutter.arrays import Pixels, Plane, Planes
from twinshutter.models.torch_model import TorchModel
from twinshutter.motion.dis import dis_flow
from twinshutter.motion.flow import match_frames
from twinshutter.motion.proxy import make_proxy, tone_pair
from twinshutter.motion.refiner import CANDIDATES, MOST_PROMOTION, OWN_LOGIT, Choice, choices
from twinshutter.scenes.scene import Scene
from twinshutter.sensor.merge import Merged
from twinshutter.training.differentiable import reversed_flow
from twinshutter.training.lesson import Batch, Example, Lesson, as_batch, as_pixels, constants, described, outputs_of
from twinshutter.training.triplets import Triplet, picture_error, scale_for, tempered_square, true_deviation, true_flow

_SIZE = 320
_FINE = 0.15  # half-size pixels; smaller errors count as their squares
_MARGIN = 8  # pixels along a crop's edges, into which too much moves from outside it


class FlowLesson(Lesson):
    """Each array of an example holds the start frame's channels, then the end frame's."""

    crop, batch, steps_per_scene, window = 40, 4, 7, 300
    uncropped = "frames", "time", "scale"

    def examples(self, rng: np.random.Generator) -> list[Example]:
        triplet = Triplet.random(self.material, rng, _SIZE)
        time, shot = triplet.random_time(rng), triplet.shot
        tones = tone_pair(*(make_proxy(Merged(image, 3)) for image in triplet.frames))
        sides = []
        for frame, choice in enumerate(choices(*tones, *match_frames(*tones, dis_flow))):
            flows = _candidates(choice)
            truth, deviation, weight = np.zeros_like(flows[0]), np.zeros_like(flows[0]), np.zeros_like(flows[0, 0])
            if isinstance(shot, Scene):
                truth, deviation = true_flow(shot, frame, 1 - frame), true_deviation(shot, frame, time)
                weight = _contrast(tones[frame]) * _reachable(flows - truth)
            planes = {"truth": truth, "deviation": deviation, "weight": weight, "priority": choice.match.priority}
            side = {name: as_pixels(values) for name, values in planes.items()}
            side |= {"across": _by_site(flows[:, 0]), "down": _by_site(flows[:, 1])}
            sides.append({**side, "features": described(choice, 128), "time": constants(abs(time - frame))})
        example = {name: np.dstack([side[name] for side in sides]) for name in sides[0]}
        example |= triplet.pictures(rng, time)
        whole = as_batch(example)
        flow = torch.cat([_at_half_size(_sides(whole[name])[:, -4:]) for name in ("across", "down")], 1)
        return [{**example, "scale": scale_for(_error(whole, flow, _sides(whole["priority"])))}]

    def losses(self, network: TorchModel, batch: Batch) -> dict[str, Tensor]:
        """The error in between, the end-point error of the mix, and the surprise at the right candidates."""
        features = _sides(batch["features"]).contiguous(memory_format=torch.channels_last)
        logits, promotion = outputs_of(network, features).split_with_sizes([4 * CANDIDATES, 4], 1)
        logits = _by_candidate(logits)
        shares = torch.cat([logits, torch.full_like(logits[:, :1], OWN_LOGIT)], 1).softmax(1)
        candidates = [_by_candidate(_sides(batch[name])) for name in ("across", "down")]
        flow = torch.cat([_at_half_size((shares * axis).sum(1)) for axis in candidates], 1)
        priority = _sides(batch["priority"]) * _at_half_size(promotion).clamp(-MOST_PROMOTION, MOST_PROMOTION).exp()

        truth, weight = _sides(batch["truth"]), _sides(batch["weight"])
        miss = ((flow - truth).square().sum(1, keepdim=True) + _FINE**2).sqrt()
        across, down = functional.pixel_unshuffle(truth, 2)[:, None].chunk(2, 2)
        rightness = ((candidates[0] - across).square_() + (candidates[1] - down).square_()).add_(1).reciprocal_()
        surprise = -((shares * rightness).sum(1) / rightness.amax(1) + 1e-4).log()
        return {
            "between": tempered_square(_error(batch, flow, priority) * batch["scale"]),
            "end point": (weight * (miss - _FINE).log1p()).mean() * 0.7,
            "surprise": (weight * _at_half_size(surprise)).mean() * 0.3,
        }


def _error(batch: Batch, flow: Tensor, priority: Tensor) -> Tensor:
    time = _sides(batch["time"])
    offsets, weights = reversed_flow(flow * time + _sides(batch["deviation"]), priority, time)
    share = weights.chunk(2)[1]
    error = picture_error([torch.cat([*offsets.chunk(2), share, torch.zeros_like(share)], 1)], batch)
    return error[..., _MARGIN:-_MARGIN, _MARGIN:-_MARGIN]


def _candidates(choice: Choice) -> Planes:
    """(candidate, axis, y, x), with the own flow last."""
    chosen = np.empty((CANDIDATES + 1, 3, *choice.match.priority.shape), np.float32)
    for index in range(CANDIDATES + 1):
        outputs = np.zeros((*choice.grid, CANDIDATES + 1, 4), np.float32)
        outputs[:, :, index] = 100
        choice.apply(chosen[index], outputs.reshape(*choice.grid, -1), 0, 0)
    return chosen[:, :2]


def _contrast(tones: Planes) -> Plane:
    """A wrong flow shows more where there is more to see."""
    detail = sum(np.abs(plane - cv2.blur(plane, (7, 7))) for plane in tones)
    return np.asarray(0.25 + cv2.blur(np.asarray(detail, np.float32), (3, 3)) * 30, np.float32).clip(max=3)


def _reachable(misses: Planes) -> Plane:
    """Where no candidate comes near, little can be learnt."""
    return np.where(np.abs(misses).sum(axis=1).min(axis=0) < 4, 1, 0.2).astype(np.float32)


def _by_site(planes: Planes) -> Pixels:
    """Each plane as four channels on the grid of 2x2 blocks."""
    count, height, width = planes.shape
    blocks = planes.reshape(count, height // 2, 2, width // 2, 2).transpose(1, 3, 0, 2, 4)
    return blocks.reshape(height // 2, width // 2, -1)


def _sides(values: Tensor) -> Tensor:
    """The start frames, then the end frames, along the batch."""
    return torch.cat(values.chunk(2, 1))


def _by_candidate(values: Tensor) -> Tensor:
    return values.contiguous().view(len(values), -1, 4, *values.shape[2:])


def _at_half_size(values: Tensor) -> Tensor:
    return functional.pixel_shuffle(values, 2)
