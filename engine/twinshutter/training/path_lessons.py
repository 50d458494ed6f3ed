"""Teaches Blur2Flow and the nonlinear motion module, on short takes that run through the pipeline."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from twinshutter.arrays import Flow, Plane
from twinshutter.models.torch_model import TorchModel
from twinshutter.motion.blocks import shrink
from twinshutter.motion.blur import motion_from_blur
from twinshutter.motion.blur2flow import ALTERNATIVES, alternatives, blur_features, weighed
from twinshutter.motion.dis import dis_flow
from twinshutter.motion.evidence import Evidence
from twinshutter.motion.flow import Match, match_frames
from twinshutter.motion.invariants import block_contrast, length
from twinshutter.motion.nonlinear import OUTPUTS, SOURCES, Hearing, weighed_bends
from twinshutter.motion.proxy import Proxy, make_proxy, tone_pair
from twinshutter.motion.trajectory import bend_shapes
from twinshutter.render.pipeline import Pipeline
from twinshutter.render.sources import Sources
from twinshutter.scenes.choreography import camera_track
from twinshutter.scenes.movement import Track, Values, pose
from twinshutter.scenes.scene import Scene
from twinshutter.sensor.merge import Merged
from twinshutter.sensor.model import Layout, Plate, Sensor
from twinshutter.sensor.simulation import expose
from twinshutter.training.cameras import light, pick, random_brightness, random_ordinary_sensor, random_sensor, recorded
from twinshutter.training.differentiable import pixel_positions, sampled
from twinshutter.training.lesson import (
    Batch,
    Example,
    Lesson,
    as_batch,
    as_pixels,
    constants,
    multiscale_error,
    outputs_of,
)
from twinshutter.training.material import Footage, Shot
from twinshutter.training.triplets import PERIODS, true_flow

_SIZE = 256
_CLUTTER = {0.0: 2, 0.2: 5, 0.7: 3}  # real things are large, so a scene this small often holds few
_SURE = 15.0  # the inverse variance, in half-size pixels a frame, that a blur's confidence of 1 stands for
_TAILS = 3.0  # degrees of freedom of the Student's t that its errors are taken to follow
_UNSEEN = 0.1  # half-size pixels; other errors hide a smaller one in a path
_TIMES, _VARIANTS = 3, 4


class _TakeLesson(Lesson):
    crop, batch, steps_per_scene, window = 24, 24, 2.5, 1500

    def _dual_take(self, rng: np.random.Generator, scene: Scene, frames: range) -> Pipeline:
        while not (sensor := random_sensor(rng, mosaic=rng.random() < 0.2)).records_motion:
            pass
        if rng.random() < 0.2:  # too rare among random sensors, though the blur says most here
            sensor = Sensor(Layout("separate"), sensor.short, sensor.long)
        brightness = random_brightness(rng, sensor)
        lights = {
            n: [light(scene, n, exposure, brightness) for exposure in (sensor.short, sensor.long)] for n in frames
        }
        plates = {number: expose(short, long, sensor, rng) for number, (short, long) in lights.items()}
        return Pipeline(Sources(plates.__getitem__, frames, sensor, self.networks))

    def _ordinary_take(self, rng: np.random.Generator, shot: Shot, frames: range) -> Pipeline:
        sensor = random_ordinary_sensor(rng)
        plates = {number: Plate(recorded(light(shot, number, sensor.short, 1), sensor, rng)) for number in frames}
        return Pipeline(Sources(plates.__getitem__, frames, Sensor(), self.networks))


class BlurLesson(_TakeLesson):
    batch, steps_per_scene = 16, 4
    uncropped = "at_opening", "opening"

    def examples(self, rng: np.random.Generator) -> list[Example]:
        scene = self.material.scene(rng, _SIZE, pick(rng, _CLUTTER))
        take = self._dual_take(rng, scene, range(2))
        examples, chord, opening = [], take.sensor.blur_time, take.sensor.long.start
        for frame, (match, tones) in enumerate(zip(take.matches[0], take.guide.tones(0), strict=True)):
            proxy = take.sources[frame].proxy
            velocity = match.flow * np.float32(1 - 2 * frame)
            reading = motion_from_blur(proxy, take.sensor, velocity)
            ends = tone_pair(*(make_proxy(Merged(scene.image(frame + time), 3)) for time in (0, opening)))
            steps = alternatives(reading)
            truth = shrink(true_flow(scene, frame, frame + chord)) / np.float32(chord)
            # Most things move nearly straight. Counted equally, they would teach the network to shrink every curve,
            # which is for the fit to decide once it has all the evidence.
            curve = length(truth - shrink(true_flow(scene, frame, 1 - frame)) * (1 - 2 * frame))
            planes = {
                "features": blur_features(reading, steps, proxy, take.sensor),
                "steps": steps,
                "deviation": reading.deviation,
                "confidence": reading.confidence,
                "truth": truth - reading.motion,
                "weight": _visibility(block_contrast(tones)) * (0.15 + curve).clip(max=3),
                "velocity": shrink(velocity, 2),
                "at_closing": shrink(ends[0][:1], 2),
                "at_opening": shrink(ends[1][:1], 2),
                "opening": constants(opening),
            }
            examples.append({name: as_pixels(values) for name, values in planes.items()})
        return examples

    def losses(self, network: TorchModel, batch: Batch) -> dict[str, Tensor]:
        """The end-point error, the surprise at it given the confidence, and the dual-exposure paper's equation 10."""
        outputs = outputs_of(network, batch["features"]).transpose(0, 1)
        arrays = {name: values.transpose(0, 1) for name, values in batch.items()}
        steps, weight = torch.unflatten(arrays["steps"], 0, (ALTERNATIVES, 2)), arrays["weight"][0]
        deviation, confidence = weighed(outputs, steps, arrays["deviation"], arrays["confidence"][0])
        sureness = confidence + 1e-3
        squared = (deviation - arrays["truth"]).square().sum(0) + 0.02**2
        surprise = (_TAILS / 2 + 1) * (_SURE * sureness * squared / _TAILS).log1p() - sureness.log()
        velocity = batch["velocity"] + functional.interpolate(deviation.transpose(0, 1), scale_factor=2)
        positions = pixel_positions(velocity) + 2 * batch["corner"] + velocity * batch["opening"] / 2
        return {
            "end point": (weight * squared.sqrt().log1p()).mean() * 6,
            "surprise": (weight * surprise).mean() / 2,
            "warp": multiscale_error(sampled(batch["at_opening"], positions) - batch["at_closing"]) * 100,
        }


class NonlinearLesson(_TakeLesson):
    uncropped = "shares", "times"

    def examples(self, rng: np.random.Generator) -> list[Example]:
        shot = self.material.shot(rng, _SIZE, PERIODS, pick(rng, _CLUTTER))
        if isinstance(shot, Scene) and rng.random() < 0.85:
            take = self._dual_take(rng, shot, range(-1, 3))
        else:
            take = self._ordinary_take(rng, shot, range(-1, 3))
        times = (np.arange(_TIMES) + rng.uniform(0.25, 0.75, _TIMES)) / _TIMES
        if isinstance(shot, Footage):
            times = (times * shot.period).round().clip(1, shot.period - 1) / shot.period
        examples = []
        sides = zip(take.evidence(0), take.matches[0], map(block_contrast, take.guide.tones(0)), strict=True)
        for frame, (evidence, match, contrast) in enumerate(sides):
            if isinstance(shot, Scene):
                truth, weight = _exact(shot, frame, times, match)
            else:
                truth, weight = _tracked(shot, take.sources[frame].proxy, frame, times, match)
            shares, weight = np.abs(times - frame), weight * _visibility(contrast) ** 2
            for variant in range(_VARIANTS):
                kept, curve = _some_of(rng, evidence), _camera_curve(rng, variant > 0 and isinstance(shot, Scene))
                if any(kept):
                    shaken = [item and replace(item, deviation=item.deviation + curve(item.share)) for item in kept]
                    wanted = truth + np.concatenate([curve(share) for share in shares])
                    examples.append(_path_example(Hearing(shaken, match, contrast), shares, wanted, weight))
        return examples or self.examples(rng)

    def losses(self, network: TorchModel, batch: Batch) -> dict[str, Tensor]:
        error = _path_error(outputs_of(network, batch["features"]), batch) * batch["weight"][:, 0]
        return {"path": (error.mean((1, 2)) + 0.3).div(0.3).log().mean()}


def _some_of(rng: np.random.Generator, evidence: list[Evidence | None]) -> list[Evidence | None]:
    """As at the ends of a take, and on ordinary plates."""
    blurred = evidence[1] is not None and rng.random() < 0.75
    before, after = pick(rng, {(True, True): 6, (True, False): 1, (False, True): 1, (False, False): 5 * blurred})
    return [item if kept else None for item, kept in zip(evidence, (before, blurred, after, blurred), strict=True)]


def _camera_curve(rng: np.random.Generator, shaking: bool) -> Callable[[float], Flow]:
    """One more camera's deviation from a straight line. It is free, and a network soon knows a scene by heart."""
    track = camera_track(rng, _SIZE) if shaking else Track(pose())

    def deviation(share: float) -> Flow:
        here, start, end = track.matrices(np.array([share, 0, 1]))[:, :2, 2, None, None] / 2
        return np.asarray(here - start - share * (end - start), np.float32)

    return deviation


def _path_example(hearing: Hearing, shares: Values, truth: Flow, weight: Plane) -> Example:
    planes = {"features": hearing.features(), "vectors": hearing.vectors, "truth": truth}
    example = {name: as_pixels(values) for name, values in planes.items()}
    example |= {"shares": constants(*hearing.shares), "times": constants(*shares)}
    # In units of the physical fit's own error, so that every scene counts as it does in decibels.
    whole = as_batch(example)
    error = _path_error(torch.zeros_like(whole["features"][:, :OUTPUTS]), whole)[0].numpy()
    scale = 1 / ((weight * error).mean() + (weight.mean() + 0.05) * _UNSEEN**2)
    return {**example, "weight": as_pixels(weight * scale)}


def _path_error(outputs: Tensor, batch: Batch) -> Tensor:
    """The squared distance from the truth, which grows ever less once the picture no longer lines up at all."""
    arrays = {name: values.transpose(0, 1).contiguous() for name, values in {**batch, "features": outputs}.items()}
    bends = weighed_bends(
        arrays["features"], torch.unflatten(arrays["vectors"], 0, (SOURCES, 8)), list(arrays["shares"])
    )
    error = -torch.unflatten(arrays["truth"], 0, (_TIMES, 2))
    for bend, shape in zip(bends, bend_shapes(arrays["times"][:, None]), strict=True):
        error = error + bend * shape
    return torch.log1p(error.square().sum(1) * 2).mean(0) / 2


def _visibility(contrast: Plane) -> Plane:
    """Of a wrong position."""
    return (0.2 + contrast * 40).clip(max=2.5)


def _exact(scene: Scene, frame: int, times: Values, match: Match) -> tuple[Flow, Plane]:
    """Each block's deviation at the times; and its weight, which is low where the flow follows something else."""
    whole = true_flow(scene, frame, 1 - frame)
    deviations = [true_flow(scene, frame, time) - whole * np.float32(abs(time - frame)) for time in times]
    return shrink(np.concatenate(deviations)), shrink(np.reciprocal(1 + np.square(length(match.flow - whole)))[None])[0]


def _tracked(footage: Footage, proxy: Proxy, frame: int, times: Values, match: Match) -> tuple[Flow, Plane]:
    """The same, from the flow to the clip's own frames in between."""
    pairs = {time: tone_pair(proxy, make_proxy(Merged(footage.exposed(time, time), 3))) for time in set(times)}
    found = {time: match_frames(*pair, dis_flow)[0] for time, pair in pairs.items()}
    deviations = [found[time].flow - match.flow * np.float32(abs(time - frame)) for time in times]
    weight = np.min([item.visible for item in found.values()], axis=0) * (0.3 + 0.7 * match.visible)
    return shrink(np.concatenate(deviations)), shrink(weight[None])[0]
