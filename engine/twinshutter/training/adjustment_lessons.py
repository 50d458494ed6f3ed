"""Teaches Blend and the frame generation module, from the frame in between."""

import cv2
import numpy as np
import torch
from torch import Tensor

from twinshutter.arrays import Flow, Pixels
from twinshutter.models.torch_model import TorchModel
from twinshutter.motion.blocks import block_grid, shrink
from twinshutter.motion.evidence import Evidence
from twinshutter.motion.flow import Match
from twinshutter.motion.invariants import length
from twinshutter.motion.proxy import tones_as_pixels
from twinshutter.motion.trajectory import Paths, fit_bend
from twinshutter.render.pipeline import Pipeline
from twinshutter.render.sources import Sources
from twinshutter.scenes.pictures import log_uniform
from twinshutter.scenes.scene import Scene
from twinshutter.sensor.model import Plate, Sensor
from twinshutter.synthesis.adjustment import OUTPUTS, Adjustment, gain, samplings_of
from twinshutter.synthesis.reversal import Sampling, reverse
from twinshutter.training.differentiable import adjusted
from twinshutter.training.lesson import (
    Batch,
    Example,
    Lesson,
    as_batch,
    as_pixels,
    constants,
    described,
    multiscale_error,
    outputs_of,
)
from twinshutter.training.triplets import Triplet, picture_error, scale_for, tempered_square, true_deviation, true_flow

_SIZE = 320
_TIMES = 2  # for each scene


class BlendLesson(Lesson):
    crop, batch, steps_per_scene, window = 32, 10, 8, 300
    uncropped = "frames", "time", "scale"
    samplings, offsets_weight = 1, 0.3

    def examples(self, rng: np.random.Generator) -> list[Example]:
        triplet = Triplet.random(self.material, rng, _SIZE)
        take = Pipeline(Sources(lambda number: Plate(triplet.frames[number]), range(2), Sensor(), self.networks))
        start, end = map(tones_as_pixels, take.guide.tones(0))
        examples = []
        for _ in range(_TIMES):
            time = triplet.random_time(rng)
            stray = _stray(rng)
            paths = [_nearly_true(stray, triplet, frame, time, match) for frame, match in enumerate(take.matches[0])]
            reversal = reverse(paths[0], paths[1], time)
            (sampling,) = samplings_of(reversal, (start, end), self.networks)
            adjustment = Adjustment(reversal, sampling, (start, end))
            example = {
                "features": described(adjustment, 48),
                "sampling": np.dstack([sampling.offsets, *sampling.mix, _to_other_paths(adjustment, sampling, time)]),
                **triplet.pictures(rng, time),
                "flying": triplet.shot.near_flying(time)[..., None],
                "time": constants(time),
                "truth": _true_offsets(triplet, time, sampling),
            }
            whole = as_batch(example)
            examples.append({**example, "scale": scale_for(picture_error([whole["sampling"][:, :6]], whole))})
        return examples

    def losses(self, network: TorchModel, batch: Batch) -> dict[str, Tensor]:
        """The picture's errors, and the distance from the true offsets.

        "absolute" is equation 11 of the dual-exposure paper and 7 of the second; "flying" is the second's equation 8.
        """
        outputs = outputs_of(network, batch["features"]).split_with_sizes([OUTPUTS] * self.samplings, 1)
        sampling, gaps = batch["sampling"].split_with_sizes([6, 4], 1)
        samplings = [adjusted(sampling, gaps, part * gain(n), batch["time"]) for n, part in enumerate(outputs)]
        error = picture_error(samplings, batch) * batch["scale"]
        wanted, seen = batch["truth"].split_with_sizes([4, 2], 1)
        squares = torch.stack([item[:, :4] - wanted for item in samplings]).square()
        miss = torch.unflatten(squares, 2, (2, 2)).sum(3).amin(0)
        return {
            "squared": tempered_square(error),
            "absolute": multiscale_error(error) * 0.3,
            "flying": (error.abs() * batch["flying"][..., 1:-1, 1:-1]).mean() * 0.3,
            "offsets": (seen * (miss / 2).log1p()).mean() * self.offsets_weight,
        }


class GenerationLesson(BlendLesson):
    batch, steps_per_scene, samplings, offsets_weight = 8, 5, 2, 0.03


def _stray(rng: np.random.Generator) -> Flow:
    """For each block, an error in its place as a share of its speed. Real things never move quite as fitted."""
    coarse = rng.normal(0, log_uniform(rng, 0.004, 0.06), (5, 5, 2))
    return cv2.resize(coarse, (_SIZE // 8,) * 2).transpose(2, 0, 1).astype(np.float32)


def _nearly_true(stray: Flow, triplet: Triplet, frame: int, time: float, match: Match) -> Paths:
    """With about the bend that a whole take would give: a straight line's error would teach only softness."""
    blocks = block_grid(match.flow)
    if not isinstance(triplet.shot, Scene):
        return Paths.of(match, fit_bend([], blocks))
    right = 1 / (1 + np.square(match.flow - true_flow(triplet.shot, frame, 1 - frame)).sum(axis=0, keepdims=True)) ** 2
    deviation = shrink(true_deviation(triplet.shot, frame, time) * right) / shrink(right)
    speed = length(shrink(match.flow)).clip(max=15) * 4 * time * (1 - time)
    known = Evidence(abs(time - frame), deviation + stray * np.float32(speed), 2e4 * shrink(right)[0])
    return Paths.of(match, fit_bend([known], blocks))


def _to_other_paths(adjustment: Adjustment, sampling: Sampling, time: float) -> Pixels:
    outputs = np.zeros((*adjustment.grid, 4, OUTPUTS // 4), np.float32)
    outputs[..., 4:6] = 1 / min(time, 1 - time)
    result = Sampling(np.empty_like(sampling.offsets), np.empty_like(sampling.mix))
    adjustment.apply([result], outputs.reshape(*adjustment.grid, OUTPUTS), 0, 0)
    return result.offsets - sampling.offsets


def _true_offsets(triplet: Triplet, time: float, sampling: Sampling) -> Pixels:
    """Into both frames, and whether each frame sees the point."""
    if not isinstance(scene := triplet.shot, Scene):
        return np.zeros((*sampling.offsets.shape[:2], 6), np.float32)
    seen = shrink(np.stack([scene.visible(time, frame) for frame in (0, 1)]), 2) ** 4
    return as_pixels(np.concatenate([true_flow(scene, time, 0), true_flow(scene, time, 1), seen]))
